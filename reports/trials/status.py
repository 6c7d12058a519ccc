"""An experiment's state and result, and what all experiments have shown of its route."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import msgspec

from ...pipelines.runner import Run
from ...pipelines.trials import paired_up
from ...settings.errors import UsageError
from ...settings.thresholds.trials import PREFIX
from ..answer import Context
from ..private import Private
from .options import TrialOptions


@dataclass(frozen=True, slots=True)
class Cohort:
    attempts: int
    mean_tokens: float | None
    assessed: int  # by a person or a verifier
    achieved: int
    success_percent: float | None
    mean_latency_ms: float | None  # of a request through the proxy


@dataclass(frozen=True, slots=True)
class Guardrail:
    metric: str
    max_regression_pct: float
    regression_pct: float | None  # for quality, in points of success
    holds: bool | None


@dataclass(frozen=True)
class Compared:
    provider: str
    baseline_model: str
    variant_model: str
    objective_metric: str
    min_improvement_pct: float
    pairs: int  # that are complete and have the objective's figure
    judged_pairs: int  # of those, assessed on both sides
    improvement_pct: float | None  # in the typical pair, and the interval around that
    low_pct: float | None
    high_pct: float | None
    confidence_pct: float | None
    more_pairs: int | None  # that a verdict would need; None if no number is in sight
    guardrails: list[Guardrail]
    harm: bool | None
    harm_established: bool
    baseline: Cohort
    variant: Cohort


@dataclass(frozen=True)
class Named:
    experiment_id: str
    state: str  # running, complete, expired or stopped
    verdict: str


@dataclass(frozen=True)
class Experiment(Compared, Named):
    max_pairs: int
    assigned: int  # executions
    left_out: dict[str, int]  # pairs, by why
    started_at: datetime
    last_assigned_at: datetime | None
    ends_at: datetime
    reason: Private[str | None]  # for stopping


@dataclass(frozen=True)
class Evidence(Compared):
    level: str  # unknown, observed, supported or trusted
    experiments: int
    expires_at: datetime | None  # when its oldest pair does


@dataclass(frozen=True, slots=True)
class TrialStatus:
    experiment: Experiment | None  # None if there has never been one
    evidence: Evidence | None
    others: list[Named]  # newest first
    warnings: list[str]


def build(options: TrialOptions, context: Context) -> TrialStatus:
    run = paired_up(context.run)
    found = experiments_of(run)
    wanted = options.experiment_id
    chosen = next(iter(found), None) if wanted is None else named(found, wanted)
    others = [Named(e.experiment_id, e.state, e.verdict) for e in found if e is not chosen]
    return TrialStatus(chosen, chosen and evidence_for(run, chosen), others, context.warnings)


def experiments_of(run: Run) -> list[Experiment]:
    """Newest first."""
    rows = run["trial_results"].collect().reverse().to_dicts()
    counted = [row | {"left_out": Counter(row["left_out"])} for row in rows]
    return msgspec.convert(counted, list[Experiment])


def evidence_for(run: Run, experiment: Experiment) -> Evidence:
    route = run["route_evidence"].filter(
        provider=experiment.provider,
        baseline_model=experiment.baseline_model,
        variant_model=experiment.variant_model,
    )
    return msgspec.convert(route.collect().row(0, named=True), Evidence)


def named(found: list[Experiment], wanted: str) -> Experiment:
    bare = wanted.strip().removeprefix(PREFIX)
    matches = [each for each in found if bare and each.experiment_id.startswith(PREFIX + bare)]
    if len(matches) != 1:
        raise UsageError(
            f"{wanted!r} starts the id of {len(matches) or 'no'} experiments. "
            "`tokenops experiment status` lists them."
        )
    return matches[0]
