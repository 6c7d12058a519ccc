"""What the charts draw: use of a window as it went by, and each day's value by model."""

import polars as pl

from ..local_days import local_period
from ..measures import USAGE


def window_curves(window_readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per hundredth of a window's instance that has a reading: the last one in it."""
    opened, gone = pl.col("opened_at"), pl.col("gone_percent")
    return (
        window_readings.with_columns(
            gone_percent=100
            * (pl.col("time") - opened).dt.total_milliseconds()
            / (pl.col("resets_at") - opened).dt.total_milliseconds()
        )
        .drop_nulls("gone_percent")
        .with_columns(gone.clip(0, 100).round(2))
        .sort("instance", "time", "used_percent")
        .filter(pl.struct("instance", gone.floor()).is_last_distinct())
        .select("instance", "time", gone, "used_percent")
    )


def daily_usage(priced_turns: pl.LazyFrame, zone: str) -> pl.LazyFrame:
    """One row per local day and model, the day's dearest model first."""
    return (
        priced_turns.with_columns(day=local_period(zone))
        .group_by("day", "model")
        .agg(USAGE)
        .with_columns(pl.col("day").str.to_date("%F"))
        .sort("day", -pl.col("api_equivalent_usd"), "model", nulls_last=True)
    )
