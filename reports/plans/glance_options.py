"""The options of `glance` and `plan headroom`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError

DAYS = 35  # a month of any length, and a 30-day window
LAYOUTS = ("brief", "findings", "oneline")


def recent() -> clock.Window:
    return clock.last_days(DAYS)


@dataclass(frozen=True, slots=True)
class GlanceOptions:
    brief: Annotated[bool, "A table of windows in place of the cards."] = False
    findings: Annotated[bool, "Every finding, and nothing else."] = False
    oneline: Annotated[bool, "One line, for tmux or a desktop bar."] = False

    def __post_init__(self) -> None:
        if sum(getattr(self, name) for name in LAYOUTS) > 1:
            raise UsageError("Give only one of --brief, --findings and --oneline.")

    def layout(self) -> str:
        return next((name for name in LAYOUTS if getattr(self, name)), "cards")

    def window(self) -> clock.Window:
        return recent()


@dataclass(frozen=True, slots=True)
class HeadroomOptions:
    provider: Annotated[str | None, "Only this provider, such as anthropic or codex."] = None
    account: Annotated[str | None, "Only this account: its id, or the start of it."] = None
    fail_under: Annotated[
        float | None, "Exit 3 if a limit has under this percentage left, 1 if none is known."
    ] = None

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 100:
            raise UsageError(f"--fail-under is {self.fail_under:g}. Give a number from 0 to 100.")

    def window(self) -> clock.Window:
        return recent()
