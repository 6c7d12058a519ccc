"""Attempts rebuilt from turns, and those that an optimization touched against the rest."""

from datetime import timedelta

import polars as pl

from ...settings.sections.routing import SERVED
from ...settings.thresholds.evidence import COMPACT_TIP
from ...settings.thresholds.waste import MODEL_ADVICE, REREAD
from ..coach.difference import difference_in
from ..measures import TOKENS, tally
from .cohorts import ACHIEVED, cohort, harm

BY_HOOKS = (REREAD, MODEL_ADVICE, COMPACT_TIP)
TIME, TOUCHED = pl.col("time"), pl.col("touched")


def touched_turns(
    turns: pl.LazyFrame,
    decisions: pl.LazyFrame,
    decision_answers: pl.LazyFrame,
    idle_gap: timedelta,
) -> pl.LazyFrame:
    """One row per turn that was rerouted, or that is its session's nearest to a hook's action."""
    responses = decision_answers.filter(answer=SERVED).select(
        response_id=pl.col("detail").str.json_path_match("$.response_id"), decision_id="decision_id"
    )
    acts = decisions.filter(stage="act")
    routed = turns.join(responses.join(acts, "decision_id", "semi"), "response_id", "semi")
    hooked = (
        acts.filter(pl.col("kind").is_in(BY_HOOKS))
        .select("time", "session_id")
        .sort("time")
        .join_asof(
            turns.select("time", "session_id", "turn_id").sort("time"),
            on="time",
            by="session_id",
            strategy="nearest",
            tolerance=idle_gap,
            check_sortedness=False,
        )
    )
    return pl.concat([routed.select("turn_id"), hooked.select("turn_id")]).drop_nulls().unique()


def attempts(
    workflow_turns: pl.LazyFrame,
    touched_turns: pl.LazyFrame,
    turn_outcomes: pl.LazyFrame,
    outcomes: pl.LazyFrame,
    idle_gap: timedelta,
) -> pl.LazyFrame:
    """One row per execution, or per run of a workflow's turns with no longer pause, oldest first.

    An outcome that covers several attempts counts once, for the last.
    """
    work, judged = pl.col("work"), pl.col("judged")
    paused = (TIME.diff() > idle_gap) & pl.col("execution_id").is_null()
    return (
        workflow_turns.with_columns(work=pl.coalesce("execution_id", "workflow_id"))
        .join(touched_turns.with_columns(touched=True), on="turn_id", how="left")
        .join(turn_outcomes.select("turn_id", judged="execution_id"), on="turn_id", how="left")
        .sort("time", "turn_id")
        .with_columns(number=1 + paused.fill_null(False).cum_sum().over(work).cast(pl.Int64))
        .group_by("work", "number")
        .agg(
            judged.drop_nulls().last(),
            TOUCHED.any(),
            pl.col("latency_ms").mean(),
            started_at=TIME.min(),
            ended_at=TIME.max(),
            turns=tally(),
            tokens=TOKENS.sum(),
        )
        .sort("started_at", "work")
        .with_columns(judged=pl.when(judged.is_last_distinct()).then(judged))
        .join(
            outcomes.select("result", "strength", judged="execution_id", achieved=ACHIEVED),
            on="judged",
            how="left",
            maintain_order="left",
        )
        .drop("judged")
    )


def observed_difference(attempts: pl.LazyFrame) -> pl.LazyFrame:
    """One row: untouched attempts against touched ones. Nothing drew the sides at random."""
    return (
        attempts.with_columns(plain=~TOUCHED)
        .select(
            untouched=cohort(~TOUCHED),
            touched=cohort(TOUCHED),
            tokens_less=difference_in("tokens", "plain"),
        )
        .with_columns(harm=harm("untouched", "touched"))
    )
