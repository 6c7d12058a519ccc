"""What the coach saw and did, and what that saved."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ...pipelines.coach_figures import Derived, derived_budget
from ...pipelines.evidence import weighed
from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.thresholds.tips import session_budget
from ..answer import Context
from .options import StatsOptions
from .powers import hook_entries


@dataclass(frozen=True, slots=True)
class SessionBudget:
    usd: float
    source: str  # own, p90, p95 or default
    derivation: Derived  # what the user's sessions give, which an own budget overrides


@dataclass(frozen=True, slots=True)
class BudgetSession:
    session_id: str
    time: datetime  # of its last budget tip
    budget_usd: float | None
    percent: float  # the highest step that it reached
    api_equivalent_usd: float | None
    unpriced_turns: int


@dataclass(frozen=True, slots=True)
class Unpriced:
    harness: str
    model: str | None
    unpriced_turns: int


@dataclass(frozen=True, slots=True)
class Unsaid:
    kind: str
    why: str
    tips: int


@dataclass(frozen=True, slots=True)
class Forecasts:
    came_true: int
    lasted: int
    open: int
    unforecast: int


@dataclass(frozen=True, slots=True)
class Budget:
    session_budget: SessionBudget
    reached: dict[str, int]  # sessions, by the percentage of their budget
    sessions: list[BudgetSession]
    unpriced_models: list[Unpriced]
    unsaid: list[Unsaid]
    forecasts: Forecasts


@dataclass(frozen=True, slots=True)
class ReadGuard:
    rereads: int
    sessions: int
    let_through: int
    let_through_tokens: int
    refused: int
    retried: int
    saved_tokens: int


@dataclass(frozen=True, slots=True)
class Side:
    sessions: int
    unpriced_sessions: int  # left out of the spend
    spend_after_usd: float | None
    compacted_percent: float | None
    committed_percent: float | None


@dataclass(frozen=True, slots=True)
class Holdout:
    kind: str
    shown: Side
    held: Side
    estimate: float | None  # dollars saved in each session, and the interval around that
    low: float | None
    high: float | None
    established: bool
    harm: bool | None


@dataclass(frozen=True, slots=True)
class Intervention:
    kind: str
    shown: int
    held: int
    observed: int
    expected_usd: float | None  # on each later turn, if the tip is followed
    expected_tokens: int | None  # in all, by refusals or by `fmt`
    realized_usd: float | None  # in each session; None until it is established


@dataclass(frozen=True, slots=True)
class Latest:
    decision_id: str
    time: datetime
    kind: str
    stage: str


@dataclass(frozen=True, slots=True)
class Savings:
    ledger: list[Intervention]
    holdout: list[Holdout]
    latest: list[Latest]


@dataclass(frozen=True, slots=True)
class CoachStats:
    window: Window
    budget: Budget
    read_guard: ReadGuard
    savings: Savings
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: StatsOptions, context: Context) -> CoachStats:
    run = weighed(context.run)
    currency, rate_warnings = shown_rate()
    return CoachStats(
        run.window,
        _budget(run),
        run.rows("guarded_reads", ReadGuard)[0],
        Savings(
            run.rows("savings_ledger", Intervention),
            run.rows("holdout_savings", Holdout),
            run.rows("latest_decisions", Latest),
        ),
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def _budget(run: Run) -> Budget:
    run.keep("budget_sessions")
    unpriced = run["usage_by_model"].filter(pl.col("unpriced_turns") > 0).collect()
    return Budget(
        _session_budget(),
        dict(run["budget_steps"].collect().iter_rows()),
        run.rows("budget_sessions", BudgetSession),
        msgspec.convert(unpriced.to_dicts(), list[Unpriced]),
        run.rows("unsaid_tips", Unsaid),
        run.rows("forecast_counts", Forecasts)[0],
    )


def _session_budget() -> SessionBudget:
    own = (entry.budget for entries in hook_entries().values() for entry in entries)
    return SessionBudget(*session_budget(next(filter(None, own), None)), derived_budget())
