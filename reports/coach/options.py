"""The options of `coach` and `coach stats`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock


@dataclass(frozen=True, slots=True)
class CoachOptions:
    def window(self) -> clock.Window:
        from ...settings.thresholds.evidence import EVIDENCE_DAYS

        return clock.last_days(EVIDENCE_DAYS)


@dataclass(frozen=True, slots=True)
class StatsOptions:
    since: Annotated[str | None, "Start, such as 7d, 2026-03-15 or all. Default: 90d."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of
        from ...settings.thresholds.evidence import EVIDENCE_DAYS

        return window_of(self.since, None, default=f"{EVIDENCE_DAYS}d")
