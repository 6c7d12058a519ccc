"""What TokenOps itself did and read."""

import polars as pl

from .measures import tally


def audit_log(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per change to settings or data, newest first."""
    return events.drop_nulls("actor").sort("time", "event_id", descending=True)


def event_counts(
    events: pl.LazyFrame,
    workflow_turns: pl.LazyFrame,
    route_decisions: pl.LazyFrame,
    compressions: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per kind of event: those stored, and two that other tables imply."""
    starts = workflow_turns.drop_nulls("workflow_id").group_by("workflow_id").agg(pl.min("time"))
    applied = (each.filter(status="applied") for each in (route_decisions, compressions))
    happened = [
        events.select("time", "kind"),
        starts.select("time", kind=pl.lit("workflow.started")),
        *(each.select("time", kind=pl.lit("optimization.applied")) for each in applied),
    ]
    return (
        pl.concat(happened)
        .group_by("kind")
        .agg(count=tally(), last_at=pl.col("time").max())
        .sort("count", "kind", descending=[True, False])
    )


def source_rows(turns: pl.LazyFrame, readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per source of turns or readings, with how many it gave."""
    both = pl.concat([turns.select("source"), readings.select("source")])
    return both.group_by("source").agg(rows=tally()).sort("source")


def source_turns(turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per source of turns."""
    return (
        turns.group_by("source")
        .agg(turns=tally(), last_turn_at=pl.col("time").max())
        .sort("source")
    )
