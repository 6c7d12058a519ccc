"""What TokenOps itself did and read."""

import polars as pl


def audit_log(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per change to settings or data, newest first."""
    return events.drop_nulls("actor").sort("time", "event_id", descending=True)


def event_counts(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of event."""
    return (
        events.group_by("kind")
        .agg(count=pl.len().cast(pl.Int64), last_at=pl.col("time").max())
        .sort("count", "kind", descending=[True, False])
    )


def source_rows(turns: pl.LazyFrame, readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per source of turns or readings, with how many it gave."""
    both = pl.concat([turns.select("source"), readings.select("source")])
    return both.group_by("source").agg(rows=pl.len().cast(pl.Int64)).sort("source")


def source_turns(turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per source of turns."""
    return (
        turns.group_by("source")
        .agg(turns=pl.len().cast(pl.Int64), last_turn_at=pl.col("time").max())
        .sort("source")
    )
