"""What the work was worth and what it was billed, cut by one key."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, timedelta

import msgspec
import polars as pl
from msgspec import UNSET, UnsetType

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.results import current_value_trend
from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.cuts import CUTS
from ...settings.errors import UsageError
from ..answer import Context
from ..plans.period import WhoseWindow, in_plan_window
from ..private import Private
from ..usage import Usage
from ..words import count
from .fleet_options import Reach
from .options import SpendOptions
from .uncounted import caution, uncounted

NAMED_SESSIONS = 5


@dataclass(frozen=True, slots=True)
class Figures(Usage):
    billed_usd: float | None  # None while nothing says who pays for any turn
    plan_covered_usd: float | None  # the part of the API value that a plan covered
    unknown_billed_turns: int


@dataclass(frozen=True, slots=True)
class Row(Figures):
    key: str | None
    # A cut's details. Those it does not have stay out of the JSON.
    harness: str | UnsetType | None = UNSET
    session_id: str | UnsetType | None = UNSET
    repo: Private[str | UnsetType | None] = UNSET
    opened_at: datetime | UnsetType | None = UNSET
    title: Private[str | UnsetType | None] = UNSET
    sessions: int | UnsetType = UNSET


@dataclass(frozen=True, slots=True)
class PrivateRow(Row):
    key: Private[str | None]


@dataclass(frozen=True, slots=True)
class Others(Figures):
    keys: int


@dataclass(frozen=True, slots=True)
class Coverage:
    tagged_percent: float | None
    measured_by: str
    untagged_turns: int
    untagged_usd: float | None
    no_directory_turns: int  # of the untagged
    no_directory_usd: float | None


@dataclass(frozen=True, slots=True)
class ForecastDay:
    day: date
    api_equivalent_usd: float
    low_usd: float | None
    high_usd: float | None


@dataclass(frozen=True, slots=True)
class Forecast:
    method: str | None  # None when there is too little history
    history_days: int
    unpriced_turns: int  # in the history, and left out of it
    days: list[ForecastDay]
    api_equivalent_usd: float | None
    spike_day: date | None  # counted as an ordinary day


@dataclass(frozen=True, slots=True)
class PlanFee:
    provider: str
    plan: str
    display: str
    days: float  # of the window, for each subscription
    fee_usd: float | None
    own_price: bool  # else the list price
    unconverted: bool  # a price was given in a currency that has no rate
    turns: int
    unpriced_turns: int
    covered_usd: float | None
    value_multiple: float | None  # what it covered over its fee


@dataclass(frozen=True, slots=True)
class Fees:
    fee_usd: float | None
    unpriced_plans: int
    value_multiple: float | None


@dataclass(frozen=True, slots=True)
class Reason:
    provider: str
    reason: str
    turns: int
    unpriced_turns: int
    api_equivalent_usd: float | None
    billed_usd: float | None


@dataclass(frozen=True, slots=True)
class Spend:
    window: Window
    timezone: str | None  # None when nothing needed the system's to be named
    by: str
    top: int  # 0 for every row
    session: str | None
    only: dict[str, str]  # the workflow_id and subagent_id that were asked for
    plan_window: WhoseWindow | None
    rows: list[Row]
    others: Others | None
    total: Figures
    unknown_usage: int | None  # proxied responses that the total is short of; None for a fleet
    plans: list[PlanFee]
    fees: Fees | None  # None with no plan, or for one session
    reasons: list[Reason]
    coverage: Coverage | None
    forecast: Forecast | None
    currency: ExchangeRate
    warnings: list[str]
    demo: bool
    fleet: Reach | None = None  # only with --lakes

    @property
    def exit_code(self) -> int:
        return self.fleet.exit_code if self.fleet else 0


def build(options: SpendOptions, context: Context) -> Spend:
    cut, zone = CUTS[options.cut_name()], options.zone()
    everything = context.run.varied(
        cut=cut, top=options.most_rows(), zone=zone or "UTC", included_sources=options.sources()
    )
    whose = None
    if since := options.plan_window():
        whose, run = in_plan_window(everything, since)
    else:
        run = everything.varied(options.period()) if options.days_ahead() else everything
    session = None
    if options.session is not None:
        session, run = one_session(run, options.session.strip(), options)
    if options.needs_workflows():
        run = run.varied(turns=run["workflow_turns"])
    if scopes := options.scopes():
        run = run.varied(turns=run["turns"].filter(**scopes))
    only = scopes | ({"session_id": session} if session else {})
    unknown = uncounted(run, **only | ({"provider": whose.provider} if whose else {}))
    run = _after_one_pass(run)
    forecast = _forecast(everything, days) if (days := options.days_ahead()) else None
    return result_of(run, options, context, session, whose, forecast, unknown)


def result_of(
    run: Run,
    options: SpendOptions,
    context: Context,
    session: str | None = None,
    whose: WhoseWindow | None = None,
    forecast: Forecast | None = None,
    unknown: int | None = None,
) -> Spend:
    """From a run that has the sums. Fees are set only against all of one person's work."""
    [total], scopes = run.rows("spend_total", Figures), options.scopes()
    with_fees = run["plan_bindings"] and not (session or scopes or context.fleet)
    plans = run.rows("plan_fees", PlanFee) if with_fees else []
    currency, rate_warnings = shown_rate()
    return Spend(
        run.window,
        options.zone(),
        options.cut_name(),
        run["top"],
        session,
        scopes,
        whose,
        _rows(run, titled=not context.fleet),
        next(iter(run.rows("spend_others", Others)), None),
        total,
        unknown,
        plans,
        run.rows("fee_total", Fees)[0] if plans else None,
        [] if total.billed_usd is None else run.rows("basis_reasons", Reason),
        run.rows("key_coverage", Coverage)[0] if run["cut"].tag else None,
        forecast,
        currency,
        context.warnings + rate_warnings + caution(unknown or 0),
        context.demo,
        context.fleet,
    )


def table(result: Spend) -> tuple[Sequence[str], list[list[object]]]:
    """The remainder has its line, so that each column adds up to the total."""
    header = ["key", *CUTS[result.by].details, *(field.name for field in fields(Figures))]
    lines = [[getattr(row, name) for name in header] for row in result.rows]
    if result.others:
        lines.append(["(others)", *(getattr(result.others, name, None) for name in header[1:])])
    return header, lines


def _after_one_pass(run: Run) -> Run:
    """A run that holds all that takes the turns, priced once."""
    if not run["plan_bindings"]:
        run.keep("spend_by_key")
        return run
    keys, usage = pl.collect_all([run["spend_by_key"], run["plan_usage"]])
    made = {name: run[name] for name in ("now", "plan_bindings", "plan_periods")}
    run = run.varied(spend_by_key=keys.lazy(), plan_usage=usage.lazy(), **made)
    run.keep("plan_fees")
    return run


def one_session(run: Run, prefix: str, options: SpendOptions) -> tuple[str, Run]:
    found = run.varied(session_prefix=prefix)["matching_sessions"].collect()
    if found.is_empty():
        where = " in this window" if options.since or options.until else ""
        raise UsageError(
            f"--session {prefix} matches no session with a turn{where}. "
            "`tokenops spend --by session` lists them."
        )
    if len(found) > 1:
        raise UsageError(
            f"--session {prefix} matches {count(len(found), 'session')}. Give more of the id:\n  "
            + "\n  ".join(found["session_id"].head(NAMED_SESSIONS))
        )
    session, first, last = found.row(0)
    window = Window(
        run.window.since if options.since else first,
        run.window.until if options.since or options.until else last + timedelta(milliseconds=1),
    )
    # Cut before pricing, which would otherwise price all of history.
    return session, run.varied(window, turns=run["turns"].filter(pl.col("session_id") == session))


def _rows(run: Run, *, titled: bool) -> list[Row]:
    details = run["cut"].details
    columns = ("key", *(field.name for field in fields(Figures)), *details)
    shown = run["spend_rows"].select(name for name in columns if name != "title")
    shape = PrivateRow if run["cut"].private else Row
    rows: list[Row] = msgspec.convert(shown.collect().to_dicts(), list[shape])
    if "title" not in details or not titled:
        return rows
    from ...pipelines.titles import Session, titles_of

    titles = titles_of(Session(r.key or "", r.harness or None, r.opened_at or None) for r in rows)
    return [replace(row, title=titles.get(row.key or "")) for row in rows]


def _forecast(run: Run, days: int) -> Forecast:
    run = run.varied(closed_days=run["closed_days"].collect().lazy(), forecast_days=days)
    run = run.varied(value_trend=current_value_trend(run).lazy())
    total = run["forecast_total"].collect().row(0, named=True)
    return Forecast(days=run.rows("forecast_by_day", ForecastDay), **total)
