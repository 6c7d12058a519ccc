"""Resource use and outcomes with and without an optimization: by experiment, or as observed."""

from dataclasses import dataclass
from datetime import datetime

from ...pipelines.evidence import weighed
from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.runner import Run
from ...pipelines.trials import paired_up
from ...settings.clock import Window
from ...settings.thresholds.evidence import TIPS
from ...settings.thresholds.trials import LEFT_OUT
from ...transforms.coach.difference import FEWEST_A_SIDE
from ..answer import Context
from ..coach.stats import Holdout, Intervention
from ..words import count
from .options import VerifyOptions
from .status import Cohort, Evidence, Experiment, evidence_for, experiments_of, named

CAVEATS = {
    "observational": "Nothing drew these sides at random, so a difference is no proof of cause.",
    "randomized": "This is evidence about this experiment, and no guarantee for other work.",
}


@dataclass(frozen=True, slots=True)
class Difference:
    estimate: float | None
    low: float | None
    high: float | None
    established: bool


@dataclass(frozen=True, slots=True)
class Observed:
    untouched: Cohort
    touched: Cohort
    tokens_less: Difference  # in the mean touched attempt
    harm: bool | None


@dataclass(frozen=True, slots=True)
class Attempt:
    work: str  # its execution or workflow
    number: int  # of that work's attempts
    started_at: datetime
    ended_at: datetime
    turns: int
    tokens: int
    latency_ms: float | None
    touched: bool
    result: str | None
    strength: str | None


@dataclass(frozen=True, slots=True)
class Tip:
    kind: str
    shown: int
    held: int
    expected_usd: float | None  # on each later turn, if it is followed
    realized_usd: float | None  # in each session
    why: str | None  # it is not established
    comparison: Holdout | None


@dataclass(frozen=True, slots=True)
class Verified:
    window: Window
    comparison: str  # randomized, with `experiment` and `evidence`, or observational
    choice: str | None  # why this experiment, or why none
    caveat: str
    harm: bool | None
    experiment: Experiment | None
    evidence: Evidence | None
    observed: Observed | None
    attempts: list[Attempt] | None
    holdout: list[Tip]
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: VerifyOptions, context: Context) -> Verified:
    period, trials = options.period(), paired_up(context.run)
    experiment, choice = chosen(experiments_of(trials), options.experiment_id, period.since)
    run = context.run.varied(period, idle_gap=options.gap())
    if options.each or not experiment:
        run.keep("attempts")
    compared = experiment or run.rows("observed_difference", Observed)[0]
    comparison = "randomized" if experiment else "observational"
    currency, rate_warnings = shown_rate()
    return Verified(
        period,
        comparison,
        choice,
        CAVEATS[comparison],
        compared.harm,
        experiment,
        experiment and evidence_for(trials, experiment),
        compared if isinstance(compared, Observed) else None,
        run.rows("attempts", Attempt) if options.each else None,
        _tips(weighed(run)),
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def chosen(
    found: list[Experiment], wanted: str | None, since: datetime
) -> tuple[Experiment | None, str | None]:
    """The experiment to compare, of those given newest first, and what to say of the choice."""
    if wanted is not None:
        found = [named(found, wanted)]
    else:
        found = [each for each in found if (each.last_assigned_at or each.started_at) >= since]
    if not (comparable := [each for each in found if each.judged_pairs]):
        lacks = (f"{each.experiment_id} cannot be compared: {_lack(each)}." for each in found)
        return None, " ".join(lacks) or None
    best, *others = comparable
    if others:
        ids = " or ".join(each.experiment_id for each in others)
        return best, (
            f"Compared {best.experiment_id}, the latest of {len(comparable)} that can be compared. "
            f"For {ids}, give --experiment-id."
        )
    only = f"Compared {best.experiment_id}, the only one of {len(found)} that can be compared."
    return best, only if len(found) > 1 else None


def _lack(experiment: Experiment) -> str:
    if not experiment.assigned:
        return "no execution has come through the proxy with an X-Tokenops-Execution-Id"
    if experiment.pairs:
        return "no pair has an outcome from a person or a verifier on both sides"
    if experiment.baseline.attempts:
        return f"no pair has {experiment.objective_metric} on both sides"
    whys = (f"in {count(n, 'pair')}, {LEFT_OUT[why]}" for why, n in experiment.left_out.items())
    return f"no pair is complete ({'; '.join(whys)})"


def _tips(run: Run) -> list[Tip]:
    compared = {each.kind: each for each in run.rows("holdout_savings", Holdout)}
    tips = (each for each in run.rows("savings_ledger", Intervention) if each.kind in TIPS)
    return [_tip(each, compared.get(each.kind)) for each in tips]


def _tip(tip: Intervention, sides: Holdout | None) -> Tip:
    dollars = tip.expected_usd, tip.realized_usd
    return Tip(tip.kind, tip.shown, tip.held, *dollars, _why(sides), sides)


def _why(holdout: Holdout | None) -> str | None:
    if holdout is None:
        return "no session of a day ago or more could have had it held"
    if holdout.estimate is None:
        sides = f"{holdout.shown.sessions:,} shown and {holdout.held.sessions:,} held"
        return f"it takes {FEWEST_A_SIDE} sessions a side, and there are {sides}"
    return None if holdout.established else "its interval includes zero"
