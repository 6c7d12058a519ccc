"""API value by closed day, and where it is heading."""

from datetime import datetime, timedelta

import polars as pl

from ...settings.cuts import HISTORY_DAYS
from ...settings.thresholds.forecast import FEWEST_POINTS
from ..local_days import local_day, local_period
from ..measures import USAGE, known_sum, tally
from .holt import Fit, spike, with_fit

AMOUNTS = dict.fromkeys(("api_equivalent_usd", "low_usd", "high_usd"), pl.Float64())
FORECAST = pl.Schema({"day": pl.Date(), "method": pl.String(), **AMOUNTS})


def closed_days(priced_turns: pl.LazyFrame, now: datetime, zone: str) -> pl.LazyFrame:
    """One row per local day of the four weeks before today, from the first with a priced turn.

    An idle day is 0, and a day's value leaves out its unpriced turns.
    """
    today = local_day(now, zone)
    days = pl.date_range(today - timedelta(HISTORY_DAYS), today, closed="left")
    used = (
        priced_turns.with_columns(day=local_period(zone))
        .group_by("day")
        .agg(USAGE)
        .select(pl.col("day").str.to_date("%F"), "api_equivalent_usd", "unpriced_turns")
    )
    return (
        pl.LazyFrame()
        .select(day=days)
        .join(used, on="day", how="left")
        .sort("day")
        .filter(pl.col("api_equivalent_usd").cum_count() > 0)
        .fill_null(0)
    )


def value_history(closed_days: pl.LazyFrame) -> pl.LazyFrame:
    """One row if there are enough closed days to fit, with their values in order."""
    # Rounded, so that the same turns added in another order are the same history.
    amounts = pl.col("api_equivalent_usd").round(9).implode()
    return closed_days.select(amounts=amounts).filter(pl.col("amounts").list.len() >= FEWEST_POINTS)


def value_trend(value_history: pl.LazyFrame) -> pl.LazyFrame:
    """One row if there is a history, with its level, trend and error. Slow."""
    return with_fit(value_history)


def forecast_by_day(
    value_trend: pl.LazyFrame, now: datetime, zone: str, forecast_days: int
) -> pl.LazyFrame:
    """One row per day from today on, with its expected value and band. None with under two days."""
    today = local_day(now, zone)
    rows = [
        (today + timedelta(step), found.method, *found.ahead(step + 1))
        for found in map(Fit._make, value_trend.select(Fit._fields).collect().iter_rows())
        for step in range(forecast_days)
    ]
    return pl.LazyFrame(rows, FORECAST, orient="row")


def forecast_total(closed_days: pl.LazyFrame, forecast_by_day: pl.LazyFrame) -> pl.LazyFrame:
    """One row for the forecast: its sum, and the history that it rests on."""
    spike_at = pl.col("api_equivalent_usd").map_batches(
        lambda values: pl.Series([spike(values.to_list())], dtype=pl.Int64), pl.Int64
    )
    history = closed_days.select(
        pl.col("unpriced_turns").sum(),
        history_days=tally(),
        spike_day=pl.col("day").filter(pl.int_range(pl.len()) == spike_at.first()).first(),
    )
    ahead = forecast_by_day.select(pl.col("method").first(), known_sum("api_equivalent_usd"))
    return history.join(ahead, how="cross")
