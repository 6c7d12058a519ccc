"""The options of `sql`, `events` and `audit`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock
from ..options import Until, check_rows


@dataclass(frozen=True, slots=True)
class SqlOptions:
    query: Annotated[str, "One SELECT in DuckDB's SQL. SHOW TABLES lists the views."]
    since: Annotated[str | None, "Only rows from this time on, such as 7d or 2026-03-15."] = None
    until: Annotated[str | None, "Only rows up to this time. A date is included."] = None
    tz: Annotated[str | None, "The time zone of dates and times, such as Europe/Berlin."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, self.until, self.tz, default="all")


@dataclass(frozen=True, slots=True)
class EventsOptions:
    since: Annotated[str | None, "Start, such as 24h or 2026-03-15. Default: all."] = None
    until: Until = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, self.until, default="all")


@dataclass(frozen=True, slots=True)
class AuditOptions(EventsOptions):
    action: Annotated[str | None, "Only this kind of change, such as config_change."] = None
    actor: Annotated[str | None, "Only changes made by this actor, such as cli."] = None
    limit: Annotated[int, "How many of the newest to list, 0 for all."] = 50

    def __post_init__(self) -> None:
        check_rows("--limit", self.limit)
