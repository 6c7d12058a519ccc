"""The options of `budget list`."""

from dataclasses import dataclass

from ...settings import clock

DAYS = 33  # holds any local month so far, and the four weeks that a forecast is fitted on


@dataclass(frozen=True, slots=True)
class BudgetOptions:
    def window(self) -> clock.Window:
        return clock.last_days(DAYS)
