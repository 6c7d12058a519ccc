"""What sessions are like to work with, graded."""

from dataclasses import dataclass
from typing import Any

import msgspec

from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.thresholds.grades import DX, FIX_FIRST, worst
from ..answer import Context
from .dx_words import advice_on
from .options import DxOptions


@dataclass(frozen=True, slots=True)
class Comparable:
    """A figure is None when there was nothing to measure."""

    prompts: int
    median_turns_per_prompt: float | None
    median_seconds_per_prompt: float | None
    median_tokens_per_prompt: float | None
    rework_rate_pct: float | None
    interrupt_rate_pct: float | None
    first_try_rate_pct: float | None


@dataclass(frozen=True, slots=True)
class EffortRow(Comparable):
    model: str | None
    effort: str | None
    too_small: bool  # to compare with other rows


@dataclass(frozen=True, slots=True)
class ProviderRow(Comparable):
    provider: str


@dataclass(frozen=True, slots=True)
class Metrics(Comparable):
    sessions: int
    p90_turns_per_prompt: float | None
    p90_seconds_per_prompt: float | None
    median_tool_calls_per_prompt: float | None
    total_edits: int
    escalation_rate_pct: float | None
    median_context_growth_tokens: float | None
    compactions_per_session: float | None
    by_effort: list[EffortRow]
    by_provider: list[ProviderRow]


@dataclass(frozen=True, slots=True)
class ContextBand:
    over_tokens: int
    up_to_tokens: int | None  # None for the last band
    prompts: int
    rejected_rate_pct: float | None
    repeated_rate_pct: float | None


@dataclass(frozen=True, slots=True)
class Drift:
    line_tokens: int
    repeated_above_pct: float
    repeated_below_pct: float


@dataclass(frozen=True, slots=True)
class Quality:
    rejected_rate_pct: float | None
    repeated_rate_pct: float | None
    by_context: list[ContextBand]
    drift: Drift | None


@dataclass(frozen=True, slots=True)
class Recommendation:
    metric: str
    title: str
    evidence: str
    action: str


@dataclass(frozen=True, slots=True)
class Summary:
    sessions: int
    instructions: int
    overall: str | None
    driver: str | None
    grades: dict[str, str | None]
    recommendation: Recommendation | None


@dataclass(frozen=True, slots=True)
class Dx:
    window: Window
    metrics: Metrics
    grades: dict[str, str | None]  # each metric's, then `overall` and `overall_driver`
    recommendation: Recommendation | None
    quality: Quality
    source: str | None
    unanswered_prompts: int
    scratch_sessions: int  # left out
    transcripts: int  # of any agent and age
    warnings: list[str]
    demo: bool


def summary(run: Run) -> Summary:
    return _graded(_only_row(run, "dx_metrics"))


def build(options: DxOptions, context: Context) -> Dx:
    run = context.run.varied(
        only_harness=options.harness(), include_scratch=options.include_scratch
    )
    run.keep("episodes", "dx_by_context")
    figures = _only_row(run, "dx_metrics")
    graded = _graded(figures)
    breakdowns = {
        "by_effort": run.rows("dx_by_effort", EffortRow),
        "by_provider": run.rows("dx_by_provider", ProviderRow),
    }
    return Dx(
        run.window,
        msgspec.convert(figures | breakdowns, Metrics),
        graded.grades | {"overall": graded.overall, "overall_driver": graded.driver},
        graded.recommendation,
        Quality(
            figures["rejected_rate_pct"],
            figures["repeated_rate_pct"],
            run.rows("dx_by_context", ContextBand),
            next(iter(run.rows("dx_drift", Drift)), None),
        ),
        options.harness(),
        figures["unanswered_prompts"],
        _only_row(run, "left_out")["scratch_sessions"],
        context.files,
        context.warnings,
        context.demo,
    )


def _only_row(run: Run, stage: str) -> dict[str, Any]:
    return run[stage].collect().row(0, named=True)


def _graded(figures: dict[str, Any]) -> Summary:
    grades = {name: metric.grade(figures[metric.figure]) for name, metric in DX.items()}
    weak = next((name for name in FIX_FIRST if grades[name] in ("C", "F")), None)
    advice = Recommendation(weak, *advice_on(weak, figures[DX[weak].figure])) if weak else None
    return Summary(figures["sessions"], figures["prompts"], *worst(grades), grades, advice)
