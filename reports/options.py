"""What the options of reports share. A field is an option, and its annotation is the help."""

from dataclasses import dataclass
from typing import Annotated

from ..settings import clock
from ..settings.errors import UsageError

MOST_DAYS = 36_500
MOST_ROWS = 1_000_000_000
Until = Annotated[str | None, "End. A date is included. Default: now."]


def check_count(option: str, given: int, most: int) -> None:
    if not 1 <= given <= most:
        raise UsageError(f"{option} is {given}. Give a number from 1 to {most}.")


def check_rows(option: str, given: int) -> None:
    if not 0 <= given <= MOST_ROWS:
        raise UsageError(f"{option} is {given}. Give a number of rows, or 0 for all.")


@dataclass(frozen=True, slots=True)
class NoOptions:
    pass


@dataclass(frozen=True, slots=True)
class WeekOptions:
    since: Annotated[str | None, "Start, such as 24h, 2026-03-15 or all. Default: 7d."] = None
    until: Until = None

    def period(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="7d")

    def window(self) -> clock.Window:
        """All that must be read, which for some reports is more than the period."""
        return self.period()
