"""Eight graded KPIs, each against the user's own weeks before, with plan use and unit costs."""

from dataclasses import dataclass
from typing import Any, Literal

from ...pipelines.exchange import ExchangeRate, exchange_rate
from ...settings.clock import Window
from ...settings.config import load_config
from ...settings.thresholds.grades import Metric, worst
from ...settings.thresholds.scorecard import SAVED, baseline_of
from ..answer import Context
from ..spend.units import UnitCost, with_unit_work
from .scorecard_options import ScorecardOptions

NO_TURNS, NO_PROMPTS = "no turns", "no typed prompts"
LACKING = {
    "fvt": "no session began with a prompt",
    "teu": "no guard has saved a token",
    **{"sac": NO_TURNS, "chr": NO_TURNS, "cgr": NO_PROMPTS, "rgr": NO_PROMPTS},
    "tcs": "no tool call has a result",
    "dar": "no tool calls",
}


@dataclass(frozen=True, slots=True)
class Move:
    baseline: float
    delta: float
    direction: str  # better, worse or unchanged


@dataclass(frozen=True, slots=True)
class Kpi:
    value: float
    grade: str | None
    source: Literal["measured", "override"]
    samples: int | None  # the sessions, turns, tokens, prompts or calls that it is a figure of
    polarity: Literal["higher_is_better", "lower_is_better"]
    thresholds: tuple[float, float, float]  # of A, B and C
    vs_baseline: Move | None


@dataclass(frozen=True, slots=True)
class Allocation:
    """Shares of the period's API value. None when no turn has a price."""

    any_percent: float | None
    project_percent: float | None
    client_percent: float | None
    cost_center_percent: float | None


@dataclass(frozen=True, slots=True)
class PlanUse:
    provider: str  # or "all"
    window: str | None
    windows: int
    utilization: float | None
    baseline_utilization: float | None
    utilization_direction: str | None  # up, down or unchanged
    coverage: float | None
    baseline_coverage: float | None
    coverage_direction: str | None


@dataclass(frozen=True, slots=True)
class Scorecard:
    status: Literal["graded", "warming_up"]
    window: Window
    self_baseline: Window
    kpis: dict[str, Kpi]  # only those that were measured or given
    unmeasured: dict[str, str]  # the others, and why
    overall: str | None
    overall_driver: str | None
    allocation: Allocation | None  # None with no rules
    plan_use: list[PlanUse]
    unit_costs: list[UnitCost]
    checklist: list[str]  # while warming up
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: ScorecardOptions, context: Context) -> Scorecard:
    period, config = options.period(), load_config()
    run = with_unit_work(context.run, period)
    run.keep("kpi_values", "window_instances")
    measured = {row["kpi"]: row for row in run["kpi_changes"].collect().to_dicts()}
    figures = measured | {name: {"value": value} for name, value in options.given_values().items()}
    metrics = options.metrics()
    kpis = {
        name: _kpi(metric, figures[name]) for name, metric in metrics.items() if name in figures
    }
    currency, rate_warnings = exchange_rate(config.money)
    return Scorecard(
        "graded" if kpis else "warming_up",
        period,
        baseline_of(period),
        kpis,
        {name: LACKING[name] for name in metrics if name not in kpis},
        *worst({name: kpi.grade for name, kpi in kpis.items() if name != SAVED}),
        run.rows("tag_coverage", Allocation)[0] if config.allocation.rules else None,
        run.rows("provider_plan_use", PlanUse),
        [cost for cost in run.rows("unit_costs", UnitCost) if cost.kind != "outcome"],
        [] if kpis else _checklist(context.files, options.days),
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def _kpi(metric: Metric, row: dict[str, Any]) -> Kpi:
    direction = row.get("direction")
    return Kpi(
        row["value"],
        metric.grade(row["value"]),
        "measured" if "samples" in row else "override",
        row.get("samples"),
        "higher_is_better" if metric.higher_is_better else "lower_is_better",
        metric.bounds,
        Move(row["baseline_value"], row["delta"], direction) if direction else None,
    )


def _checklist(transcripts: int, days: int) -> list[str]:
    return [
        f"Your sessions are older than this period: try --days {max(30, days * 4)}."
        if transcripts
        else "No transcripts were found: `tokenops checkup` lists the folders searched.",
        "Give your coding agent a task. Its first session is enough for most grades.",
        "Name your plan with `tokenops plan set`, to see how much of it you use.",
    ]
