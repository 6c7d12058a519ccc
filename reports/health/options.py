"""The options of `sources`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock


@dataclass(frozen=True, slots=True)
class SourcesOptions:
    since: Annotated[str | None, "Start, such as 24h or 2026-03-15. Default: 30d."] = None
    until: Annotated[str | None, "End. A date is included. Default: now."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, self.until, default="30d")
