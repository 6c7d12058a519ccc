"""The options of `spend`."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

from ...settings import clock
from ...settings.cuts import BY_COMMIT, HISTORY_DAYS, KEYS, PERIODS
from ...settings.errors import UsageError
from ...settings.sources import OPT_IN_SOURCES
from ...settings.thresholds.commits import COMMIT_TABLES, NEXT_COMMIT
from ...settings.thresholds.workflows import WORKFLOW_TABLES
from ..options import MOST_DAYS, Until, check_count, check_rows
from ..plans.glance_options import recent

MOST_FORECAST_DAYS = 365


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

    def overrides(self) -> dict[str, Any]:
        """What these options change of the report's entry."""
        if self.by_commit():
            return {"module": "spend.commits", "tables": (*COMMIT_TABLES, "readings"), "git": True}
        return {"tables": (*WORKFLOW_TABLES, "readings")} if self.needs_workflows() else {}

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
        from ...settings import config, periods

        if self.tz is not None or self.days_ahead() or self.cut_name() in PERIODS:
            return periods.zone(self.tz).key
        return (named := config.load_config().timezone) and str(named)

    def period(self) -> clock.Window:
        from ...settings.periods import window_of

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
