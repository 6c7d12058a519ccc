"""Marked tasks."""

import pandera.polars as pa

from .usage import UsageTotal


class TaskUsage(UsageTotal):
    task_id: str = pa.Field(unique=True)
    sessions: int = pa.Field(gt=0)
    ttfuo_seconds: float = pa.Field(ge=0, nullable=True)
    usd_per_turn: float = pa.Field(ge=0, nullable=True)
