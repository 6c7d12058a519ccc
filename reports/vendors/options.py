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

    def window(self) -> clock.Window:
        from ...settings.periods import start_of

        if self.window_hours is not None and (self.window_ or self.window_hours < 1):
            raise UsageError("Give --window, or --window-hours of 1 or more.")
        span = self.window_ or f"{self.window_hours or 24}h"
        return clock.Window(start_of("--window", span), clock.now())


@dataclass(frozen=True, slots=True)
class UsageMeter:
    org: Annotated[str | None, "The organisation's id, if the user has several."] = None

    def command(self) -> str:
        return command_line("vendor-usage", "setup", "claude-subscription", scope=self.org)
