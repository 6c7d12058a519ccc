"""Whether work succeeded, and the turns that went into it."""

import polars as pl

from ...settings.outcomes import EVENT, RESULTS, STRENGTHS
from ..measures import TIMESTAMP

TEXTS = ("result", "strength", "session_id", "workflow_id")
DETAIL = pl.Struct({**dict.fromkeys(TEXTS, pl.String), "attention_minutes": pl.Float64})


def outcomes(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per judged execution. The strongest evidence decides; if it disagrees, `partial`."""
    rank = pl.col("rank")
    strongest = pl.col("result").filter(rank == rank.max())
    return (
        events.filter(pl.col("kind") == EVENT)
        .sort("time", "event_id")
        .select("time", pl.col("detail").str.json_decode(DETAIL), execution_id="target")
        .unnest("detail")
        .filter(pl.col("result").is_in(RESULTS), pl.col("strength").is_in(STRENGTHS))
        .with_columns(rank=pl.col("strength").cast(pl.Enum(STRENGTHS)).to_physical())
        .group_by("execution_id", maintain_order=True)
        .agg(
            pl.col("time").max(),
            pl.when(strongest.n_unique() == 1)
            .then(strongest.first())
            .otherwise(pl.lit("partial"))
            .alias("result"),
            pl.col("strength").max_by(rank),
            pl.col("session_id", "workflow_id", "attention_minutes").drop_nulls().last(),
        )
    )


def turn_outcomes(workflow_turns: pl.LazyFrame, outcomes: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn that ran under a judged execution, or in the workflow or session it names.

    Where several name one workflow or session, a turn goes to the next judged, else to the last.
    """
    keys = ("execution_id", "workflow_id", "session_id")
    rows = workflow_turns.select("turn_id", "time", *keys).sort("time")
    for key in keys:
        named = outcomes.drop_nulls(key).sort("time", "execution_id")
        last = pl.col(key).is_last_distinct()
        until = pl.when(last).then(pl.lit(2**43).cast(TIMESTAMP)).otherwise("time")
        spans = named.select(key, until.alias("time"), pl.col("execution_id").alias(f"by_{key}"))
        rows = rows.join_asof(spans, on="time", by=key, strategy="forward", check_sortedness=False)
    return rows.select("turn_id", execution_id=pl.coalesce(f"by_{key}" for key in keys)).join(
        outcomes.select("execution_id", "result"), on="execution_id"
    )


def last_verifier(steps: pl.LazyFrame) -> pl.LazyFrame:
    """One row per session: its final edit, and the last verifier that ran to an end after it.

    A shell command that writes is an edit, unless it is the verifier itself or only commits.
    """
    place, outcome, verifier = pl.col("place"), pl.col("outcome"), pl.col("verifier")
    by_shell = pl.col("writes") & ~verifier & ~pl.col("commits")
    failed_edit = (pl.col("kind") == "edit") & outcome.eq_missing("error")
    edited = ((pl.col("kind") == "edit") | by_shell) & ~failed_edit & outcome.ne_missing("denied")
    counts = (
        verifier
        & outcome.is_in(("ok", "error"))
        & (place > place.filter(edited).max().fill_null(-1))
    )
    return (
        steps.sort("time", "sequence", "step_id")
        .with_columns(place=pl.int_range(pl.len()))
        .group_by("session_id")
        .agg(
            edited_at=pl.col("time").filter(edited).max(),
            verified_at=pl.col("time").filter(counts).last(),
            passed=(outcome == "ok").filter(counts).last(),
        )
    )
