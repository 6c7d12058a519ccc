from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table

from ...settings.periods import EPOCH
from ...settings.thresholds.evidence import HARM_POINTS, LABELS
from ...settings.thresholds.trials import FEWEST_ASSESSED, LEFT_OUT, QUALITY, VERDICTS
from ...transforms.coach.difference import CONFIDENCE, FEWEST_A_SIDE
from ..money import amount, rate_line
from ..views.parts import local_time, note, note_if, sections, table, title
from ..words import count, or_dash, tokens
from .status import Cohort, Evidence, Experiment, Guardrail
from .verify import Attempt, Observed, Verified

HARM = {
    True: f"Possible harm, not established: success was {HARM_POINTS} or more points lower. "
    "Among few attempts, luck alone often does that.",
    False: f"No harm is flagged: success was not {HARM_POINTS} points lower. "
    "That does not show that quality is equal.",
    None: f"Harm is unknown: it takes {FEWEST_ASSESSED} assessed a side (`tokenops outcome`).",
}


def view(result: Verified) -> Iterator[RenderableType]:
    since, until = result.window.since, local_time(result.window.until)
    yield title("Verify", f"{local_time(since) if since > EPOCH else 'up'} to {until}")
    parts = {
        f"{result.comparison.capitalize()} comparison": _comparison(result),
        "Attempts": _attempts(result.attempts or []),
        "Coach holdout": _holdout(result),
    }
    yield from sections(parts)
    yield from note_if(rate_line(result.currency))


def _comparison(result: Verified) -> Iterator[RenderableType]:
    if result.choice:
        yield result.choice
    if result.experiment and result.evidence:
        yield from _randomized(result.experiment, result.evidence)
    elif result.observed:
        yield from _observed(result.observed)
    yield note(result.caveat)


def _observed(observed: Observed) -> Iterator[RenderableType]:
    yield _cohorts(untouched=observed.untouched, touched=observed.touched)
    less = observed.tokens_less
    if less.estimate is None or less.low is None or less.high is None:
        yield f"Not established: it takes {FEWEST_A_SIDE} attempts a side."
    else:
        change, low, high = (tokens(-each) for each in (less.estimate, less.high, less.low))
        yield (
            f"Touched less untouched: {change} tokens ({CONFIDENCE:.0%} interval {low} to {high})."
            + " Not established." * (not less.established)
        )
    yield HARM[observed.harm]


def _randomized(trial: Experiment, evidence: Evidence) -> Iterator[RenderableType]:
    yield f"{trial.experiment_id}: {trial.state}, {trial.pairs} of {count(trial.max_pairs, 'pair')}"
    yield f"{trial.variant_model} in place of {trial.baseline_model}, at {trial.provider}"
    yield from ("", _cohorts(baseline=trial.baseline, variant=trial.variant), "")
    gain = trial.improvement_pct or 0
    yield (
        f"Objective: {trial.objective_metric} {abs(gain):.1f}% {'higher' if gain < 0 else 'lower'} "
        f"in the typical pair; {trial.min_improvement_pct:g}% lower is asked."
    )
    if trial.low_pct is not None:
        yield (
            f"The improvement's {trial.confidence_pct}% interval is "
            f"{trial.low_pct:.1f}% to {trial.high_pct:.1f}%."
        )
    yield from map(_guardrail, trial.guardrails)
    yield "Harm: success fell, by more than luck." if trial.harm_established else HARM[trial.harm]
    for why, pairs in trial.left_out.items():
        yield f"Left out: {count(pairs, 'pair')} where {LEFT_OUT[why]}."
    yield title(_verdict(trial) + _wanting(trial))
    pooled = f"{count(evidence.pairs, 'pair')} of {count(evidence.experiments, 'experiment')}"
    yield f"Evidence for this route: {evidence.level}, from {pooled}."


def _verdict(trial: Experiment) -> str:
    """One more failure breaks the quality guardrail, which is caution and no finding."""
    broken = [each.metric for each in trial.guardrails if each.holds is False]
    if trial.verdict == "guardrail_broken" and broken == [QUALITY] and not trial.harm_established:
        return (
            "The variant meets the objective, but is not recommended: it succeeded less often, "
            "and these pairs cannot tell that from luck."
        )
    return VERDICTS[trial.verdict]


def _wanting(trial: Experiment) -> str:
    if trial.more_pairs is None:
        return " The arms are too alike to say how many pairs it would take."
    if not trial.more_pairs:
        return ""
    beyond = trial.state != "running" or trial.pairs + trial.more_pairs > trial.max_pairs
    how = " Further experiments on this route are pooled with it." * beyond
    return f" A verdict would need about {count(trial.more_pairs, 'more pair')}.{how}"


def _guardrail(each: Guardrail) -> str:
    if each.regression_pct is None:
        return f"Guardrail {each.metric}: unknown, as no pair has it on both sides."
    unit = " points" if each.metric == QUALITY else "%"
    change = (
        f"{abs(each.regression_pct):.1f}{unit} {'worse' if each.regression_pct > 0 else 'better'}"
    )
    return (
        f"Guardrail {each.metric}: {'holds' if each.holds else 'broken'}, "
        f"{change if each.regression_pct else 'no change'}; "
        f"{each.max_regression_pct:g}{unit} worse is allowed."
    )


def _cohorts(**cohorts: Cohort) -> Table:
    rows = table("COHORT", ">ATTEMPTS", ">MEAN TOKENS", ">ASSESSED", ">SUCCESS", ">MEAN LATENCY")
    for name, each in cohorts.items():
        rows.add_row(
            name,
            f"{each.attempts:,}",
            "-" if each.mean_tokens is None else tokens(each.mean_tokens),
            f"{each.assessed:,}",
            or_dash(each.success_percent, "{:.0f}%"),
            or_dash(each.mean_latency_ms, "{:,.0f} ms"),
        )
    return rows


def _attempts(attempts: list[Attempt]) -> Iterator[RenderableType]:
    rows = table("WHEN", "ID", ">TOKENS", "TOUCHED", "OUTCOME")
    rows.columns[0].no_wrap = True
    for each in attempts:
        outcome = (each.result or "-").replace("_", " ")
        rows.add_row(
            local_time(each.started_at),
            f"{each.work[:20]} #{each.number}",
            tokens(each.tokens),
            "yes" if each.touched else "no",
            f"({outcome})" if each.strength == "self_report" else outcome,
        )
    if attempts:
        yield rows
    if any(each.strength == "self_report" for each in attempts):
        yield note("An outcome in parentheses is the agent's own word, and is not counted.")


def _holdout(result: Verified) -> Iterator[RenderableType]:
    if not result.holdout:
        yield "No tip is recorded."
        return
    rows = table("KIND", ">SHOWN", ">HELD", ">EXPECTED", ">REALIZED")
    for each in result.holdout:
        expected, realized = (
            amount(u, result.currency) for u in (each.expected_usd, each.realized_usd)
        )
        rows.add_row(
            LABELS[each.kind],
            f"{each.shown:,}",
            f"{each.held:,}",
            "-" if each.expected_usd is None else f"~{expected} a turn",
            "not established" if each.why else f"{realized} a session",
        )
    yield rows
    for each in result.holdout:
        if each.why:
            yield note(f"{LABELS[each.kind].capitalize()}: {each.why}.")
