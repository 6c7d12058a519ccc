"""The options of the reports that only the API and MCP offer."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ..settings import clock
from ..settings.errors import UsageError
from .glance_options import recent
from .options import EventsOptions, SpendOptions

MOST_HOURS = 168


@dataclass(frozen=True, slots=True)
class RecentOptions:
    def window(self) -> clock.Window:
        return recent()


@dataclass(frozen=True, slots=True)
class BurnOptions:
    hours: Annotated[int, f"How many hours to look back, up to {MOST_HOURS}."] = 24
    include_sources: Annotated[list[str] | None, "Also count this source: mcp-session."] = None

    def sources(self) -> set[str]:
        return SpendOptions(include_source=self.include_sources).sources()

    def window(self) -> clock.Window:
        if not 1 <= self.hours <= MOST_HOURS:
            raise UsageError(f"--hours is {self.hours}. Give a number from 1 to {MOST_HOURS}.")
        return clock.Window((now := clock.now()) - timedelta(hours=self.hours), now)


@dataclass(frozen=True, slots=True)
class CacheOptions(EventsOptions):
    since: Annotated[str | None, "Start, such as 24h, 2026-03-15 or all. Default: 7d."] = None

    def window(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="7d")


@dataclass(frozen=True, slots=True)
class WorkflowOptions:
    workflow_id: Annotated[str, "An id from `workflows`, or one that `prepare_work` gave."]

    def window(self) -> clock.Window:
        return EventsOptions().window()
