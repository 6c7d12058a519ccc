"""The options of the reports that only the API and MCP offer."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ..settings import clock
from .lake.options import EventsOptions
from .options import check_count
from .plans.glance_options import recent
from .spend.options import SpendOptions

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
        check_count("--hours", self.hours, MOST_HOURS)
        return clock.Window((now := clock.now()) - timedelta(hours=self.hours), now)


@dataclass(frozen=True, slots=True)
class WorkflowOptions:
    workflow_id: Annotated[str, "An id from `workflows`, or one that `prepare_work` gave."]

    def window(self) -> clock.Window:
        return EventsOptions().window()
