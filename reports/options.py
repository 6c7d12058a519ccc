"""The options of each report. A field is an option, and its annotation is the help."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ..settings import clock
from ..settings.commits import NEXT_COMMIT
from ..settings.cuts import BY_COMMIT, HISTORY_DAYS, KEYS, PERIODS
from ..settings.errors import UsageError
from ..settings.sources import OPT_IN_SOURCES
from .glance_options import recent

MOST_DAYS = 36_500
MOST_FORECAST_DAYS = 365
MOST_ROWS = 1_000_000_000
Until = Annotated[str | None, "End. A date is included. Default: now."]


def check_count(option: str, given: int, most: int) -> None:
    if not 1 <= given <= most:
        raise UsageError(f"{option} is {given}. Give a number from 1 to {most}.")


def check_rows(option: str, given: int) -> None:
    if not 0 <= given <= MOST_ROWS:
        raise UsageError(f"{option} is {given}. Give a number of rows, or 0 for all.")


def idle_gap_of(given: str) -> timedelta:
    from ..settings.periods import duration

    if not (length := duration(given.strip())):
        raise UsageError(f"--idle-gap is {given!r}. Give a length such as 10m or 1h.")
    return length


@dataclass(frozen=True, slots=True)
class NoOptions:
    pass


@dataclass(frozen=True, slots=True)
class WeekOptions:
    since: Annotated[str | None, "Start, such as 24h, 2026-03-15 or all. Default: 7d."] = None
    until: Until = None

    def period(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="7d")

    def window(self) -> clock.Window:
        """All that must be read, which for some reports is more than the period."""
        return self.period()


@dataclass(frozen=True, slots=True)
class CheckupOptions:
    days: Annotated[int, "How many days to look back."] = 7

    def window(self) -> clock.Window:
        check_count("--days", self.days, MOST_DAYS)
        return clock.last_days(self.days)


@dataclass(frozen=True, slots=True)
class DxOptions(CheckupOptions):
    source: Annotated[str | None, "Only this agent, such as claude-code or codex."] = None
    include_scratch: Annotated[bool, "Also grade sessions run in throwaway directories."] = False

    def __post_init__(self) -> None:
        self.harness()

    def harness(self) -> str | None:
        """The agent that `source` names, by its id or the id's first word."""
        if self.source is None:
            return None
        from ..pipelines.readers.registry import AGENTS  # too slow for --help

        for harness in AGENTS:
            if self.source.lower() in (harness, harness.partition("-")[0]):
                return harness
        raise UsageError(f"--source is {self.source!r}. Give one of: {', '.join(AGENTS)}.")


@dataclass(frozen=True, slots=True)
class SqlOptions:
    query: Annotated[str, "One SELECT in DuckDB's SQL. SHOW TABLES lists the views."]
    since: Annotated[str | None, "Only rows from this time on, such as 7d or 2026-03-15."] = None
    until: Annotated[str | None, "Only rows up to this time. A date is included."] = None
    tz: Annotated[str | None, "The time zone of dates and times, such as Europe/Berlin."] = None

    def window(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, self.tz, default="all")


@dataclass(frozen=True, slots=True)
class SpendOptions:
    by: Annotated[str, f"What to add up by: {', '.join(KEYS)}."] = "model"
    since: Annotated[
        str | None, "Start, such as 24h, 2026-03-15, all, window or plan-week. Default: 7d."
    ] = None
    until: Until = None
    session: Annotated[str | None, "Only this session: its id, or the start of it."] = None
    workflow_id: Annotated[str | None, "Only this workflow."] = None
    agent_id: Annotated[str | None, "Only this subagent."] = None
    tz: Annotated[str | None, "The time zone of days, such as Europe/Berlin."] = None
    top: Annotated[int | None, "How many rows, 0 for all. Default: 5, or every period."] = None
    include_source: Annotated[list[str] | None, "Also count this source: mcp-session."] = None
    forecast: Annotated[bool, "Forecast daily API value from the last four weeks."] = False
    forecast_days: Annotated[int | None, "How many days to forecast. Default: 7."] = None

    def __post_init__(self) -> None:
        if self.cut_name() not in KEYS:
            raise UsageError(f"--by is {self.by!r}. Give one of: {', '.join(KEYS)}.")
        check_rows("--top", self.most_rows())
        if self.forecast_days is not None:
            check_count("--forecast-days", self.forecast_days, MOST_FORECAST_DAYS)
        if unknown := self.sources() - OPT_IN_SOURCES:
            raise UsageError(
                f"--include-source is {min(unknown)!r}. Give one of those that are left out "
                f"unless named: {', '.join(sorted(OPT_IN_SOURCES))}."
            )
        if self.session is not None and not (self.session.strip() and self.session.isprintable()):
            raise UsageError(f"--session is {self.session!r}. Give an id, or the start of one.")
        if self.session and self.days_ahead():
            raise UsageError("A forecast is of all sessions. Give --session or --forecast.")
        if self.scopes() and (self.by_commit() or self.days_ahead()):
            raise UsageError(
                "Commits and forecasts are of all work. Leave out the workflow or agent."
            )
        if self.by_commit() and self.days_ahead():
            raise UsageError("A forecast is by day. Give --by commit or --forecast.")
        if self.plan_window() and self.until is not None:
            raise UsageError(f"--since {self.since} runs until now. Leave out --until.")

    def plan_window(self) -> str | None:
        """`since`, if it names a plan's window, whose start only the readings know."""
        kind = (self.since or "").strip().lower().partition(":")[0]
        return self.since if kind in ("window", "plan-week") else None

    def cut_name(self) -> str:
        name = self.by.lower().replace("-", "_")
        return "subagent" if name == "agent" else name

    def scopes(self) -> dict[str, str]:
        """Columns of a turn, and what each must be."""
        given = {"workflow_id": self.workflow_id, "subagent_id": self.agent_id}
        return {column: value for column, value in given.items() if value is not None}

    def needs_workflows(self) -> bool:
        return self.workflow_id is not None or self.cut_name() == "workflow"

    def by_commit(self) -> bool:
        return self.cut_name() == BY_COMMIT

    def most_rows(self) -> int:
        usual = 0 if self.cut_name() in PERIODS else 5
        return usual if self.top is None else self.top

    def sources(self) -> set[str]:
        return {name.strip() for name in ",".join(self.include_source or ()).split(",")} - {""}

    def days_ahead(self) -> int:
        return self.forecast_days or 7 * self.forecast

    def zone(self) -> str | None:
        """None when it is the system's and no day is needed, as naming that one takes time."""
        from ..settings import config, periods

        if self.tz is not None or self.days_ahead() or self.cut_name() in PERIODS:
            return periods.zone(self.tz).key
        return (named := config.load_config().timezone) and str(named)

    def period(self) -> clock.Window:
        from ..settings.periods import window_of

        usual = "all" if self.session or self.workflow_id else "7d"
        return window_of(self.since, self.until, self.zone(), usual)

    def window(self) -> clock.Window:
        """All that must be read: the period, and a forecast's history."""
        period, now = recent() if self.plan_window() else self.period(), clock.now()
        if self.by_commit():  # the evidence for a turn may lie just outside the period
            since, until = max(period.since, now - timedelta(MOST_DAYS)), min(period.until, now)
            return clock.Window(since - NEXT_COMMIT, max(period.until, until + NEXT_COMMIT))
        if not self.days_ahead():
            return period
        history = now - timedelta(HISTORY_DAYS + 2)  # today, and a change of clocks
        return clock.Window(min(period.since, history), max(period.until, now))


@dataclass(frozen=True, slots=True)
class EventsOptions:
    since: Annotated[str | None, "Start, such as 24h or 2026-03-15. Default: all."] = None
    until: Until = None

    def window(self) -> clock.Window:
        from ..settings.periods import window_of

        return window_of(self.since, self.until, default="all")


@dataclass(frozen=True, slots=True)
class AuditOptions(EventsOptions):
    action: Annotated[str | None, "Only this kind of change, such as config_change."] = None
    actor: Annotated[str | None, "Only changes made by this actor, such as cli."] = None
    limit: Annotated[int, "How many of the newest to list, 0 for all."] = 50

    def __post_init__(self) -> None:
        check_rows("--limit", self.limit)


SELECTORS = "latest, baseline or an RFC 3339 time"


@dataclass(frozen=True, slots=True)
class PricingShowOptions:
    model: Annotated[str | None, "Only this model, in any spelling, or a pattern with *."] = None
    provider: Annotated[str | None, "Only this maker's models."] = None
    snapshot: Annotated[str, f"Which rates: {SELECTORS}."] = "latest"


@dataclass(frozen=True, slots=True)
class PricingDiffOptions:
    from_: Annotated[str, f"The earlier rates: {SELECTORS}."] = "baseline"
    to: Annotated[str, "The later rates."] = "latest"
