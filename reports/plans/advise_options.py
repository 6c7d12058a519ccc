"""The options of `plan advise`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError

MOST_DAYS = 90


@dataclass(frozen=True, slots=True)
class AdviseOptions:
    days: Annotated[int, f"How many days to replay, up to {MOST_DAYS}."] = 30

    def window(self) -> clock.Window:
        if not 1 <= self.days <= MOST_DAYS:
            raise UsageError(f"--days is {self.days}. Give a number from 1 to {MOST_DAYS}.")
        return clock.last_days(self.days)
