"""What was used while a marked task was open."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from ...settings.tasks import Task
from ..measures import TIMESTAMP, TOKEN_COLUMNS, USAGE


def task_usage(
    priced_turns: pl.LazyFrame, marked_tasks: Sequence[Task], now: datetime
) -> pl.LazyFrame:
    """One row per task with a turn between its start and its end. Tasks may share a turn."""
    spans = pl.LazyFrame(
        [(task.id, task.started_at, task.completed_at or now) for task in marked_tasks],
        {"task_id": pl.String, "started_at": TIMESTAMP, "ended_at": TIMESTAMP},
        orient="row",
    )
    time, started_at = pl.col("time"), pl.col("started_at")
    first_output = (time - started_at).filter(pl.col("output_tokens") > 0).min()
    priced = pl.col("turns") - pl.col("unpriced_turns")
    return (
        priced_turns.select("time", "session_id", "api_equivalent_usd", *TOKEN_COLUMNS)
        .join_where(spans, time >= started_at, time <= pl.col("ended_at"))
        .group_by("task_id")
        .agg(
            *USAGE,
            sessions=pl.col("session_id").n_unique().cast(pl.Int64),
            ttfuo_seconds=first_output.dt.total_milliseconds() / 1000,
        )
        .with_columns(usd_per_turn=pl.col("api_equivalent_usd") / priced)
    )
