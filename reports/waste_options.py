"""The options of `spend waste`."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ..settings import clock
from ..settings.waste import SIZING_READ_DAYS


@dataclass(frozen=True, slots=True)
class WasteOptions:
    since: Annotated[str | None, "Start, such as 24h, 2026-03-15 or all. Default: 7d."] = None
    until: Annotated[str | None, "End. A date is included. Default: now."] = None

    def period(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="7d")

    def window(self) -> clock.Window:
        """All that must be read: the sessions' starts and ends, and the windows that are sized."""
        from ..settings.periods import EPOCH

        now = clock.now()
        since = min(self.period().since, now) - timedelta(SIZING_READ_DAYS)
        return clock.Window(max(since, EPOCH), now)
