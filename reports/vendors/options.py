"""The options of `vendor-usage status`, and of the action that connects the usage meter."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ..action_options import command_line


@dataclass(frozen=True, slots=True)
class VendorOptions:
    all: Annotated[bool, "List every source, also those not in use."] = False
    window_: Annotated[str | None, "Count rows over this span, such as 7d. Default: 24h."] = None
    window_hours: Annotated[int | None, "The same, in hours."] = None
    since: Annotated[str | None, "The same as --window."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import start_of

        hours = self.window_hours
        given = [each for each in (self.window_, self.since, hours) if each is not None]
        if given[1:] or (hours is not None and hours < 1):
            raise UsageError("Give one of --since, --window, or --window-hours of 1 or more.")
        span = self.since or self.window_ or f"{hours or 24}h"
        return clock.Window(start_of("--since" if self.since else "--window", span), clock.now())


@dataclass(frozen=True, slots=True)
class UsageMeter:
    org: Annotated[str | None, "The organisation's id, if the user has several."] = None

    def command(self) -> str:
        return command_line("vendor-usage", "setup", "claude-subscription", scope=self.org)
