"""The options of `spend waste`."""

from dataclasses import dataclass
from datetime import timedelta

from ...settings import clock
from ...settings.thresholds.waste import SIZING_READ_DAYS
from ..options import WeekOptions


@dataclass(frozen=True, slots=True)
class WasteOptions(WeekOptions):
    def window(self) -> clock.Window:
        """All that must be read: the sessions' starts and ends, and the windows that are sized."""
        from ...settings.periods import EPOCH

        now = clock.now()
        since = min(self.period().since, now) - timedelta(SIZING_READ_DAYS)
        return clock.Window(max(since, EPOCH), now)
