"""The options of `plan windows` and `spend daily`."""

from dataclasses import dataclass
from typing import Annotated

from ..settings import clock
from ..settings.errors import UsageError
from .glance_options import recent


@dataclass(frozen=True, slots=True)
class WindowsOptions:
    last: Annotated[int, "How many instances of each window, from the last five weeks."] = 5

    def __post_init__(self) -> None:
        if self.last < 1:
            raise UsageError(f"--last is {self.last}. Give a number from 1 up.")

    def window(self) -> clock.Window:
        return recent()


@dataclass(frozen=True, slots=True)
class DailyOptions:
    since: Annotated[str | None, "Start, such as 24h, 2026-03-15 or all. Default: 7d."] = None
    until: Annotated[str | None, "End. A date is included. Default: now."] = None

    def window(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="7d")
