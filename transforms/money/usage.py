"""Turns, tokens and API value, added up."""

from datetime import datetime, timedelta

import polars as pl

from ...settings.clock import Window
from ..measures import CONTEXT, TOKENS, USAGE

HIT_PERCENT = pl.when(CONTEXT > 0).then(100 * pl.col("cache_read_tokens") / CONTEXT)

PERIODS = {"24h": timedelta(days=1), "30d": timedelta(days=30)}


def usage_by_model(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per harness and model, dearest first."""
    return (
        priced_turns.group_by("harness", "model")
        .agg(USAGE)
        .sort(-pl.col("api_equivalent_usd"), -TOKENS, "harness", "model", nulls_last=True)
    )


def usage_total(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all turns."""
    return priced_turns.select(USAGE)


def recent_usage(billed_turns: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per provider with a turn in 30 days and period, with zeros for an idle day."""
    month = billed_turns.filter(pl.col("time") >= now - PERIODS["30d"])
    return pl.concat(
        month.group_by(pl.col("provider").fill_null("unknown")).agg(
            period=pl.lit(period), **_figures(pl.col("time") >= now - length)
        )
        for period, length in PERIODS.items()
    ).sort("provider", "period")


def _figures(inside: pl.Expr) -> dict[str, pl.Expr]:
    value, billed = pl.col("api_equivalent_usd").filter(inside), pl.col("billed_usd").filter(inside)
    idle = inside.sum() == 0
    return {
        "tokens": TOKENS.filter(inside).sum(),
        "api_equivalent": pl.when(idle | (value.count() > 0)).then(value.sum()),
        "cost": pl.when(idle | (billed.count() > 0)).then(billed.sum()),
        "unpriced_share": 100 * value.is_null().mean(),
    }


def usage_by_hour(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per UTC hour with a turn, newest first."""
    hour = pl.col("time").dt.truncate("1h")
    return priced_turns.group_by(hour=hour).agg(USAGE).sort("hour", descending=True)


def burn_rate(usage_total: pl.LazyFrame, window: Window) -> pl.LazyFrame:
    """One row for all turns, with their tokens and value per hour of the window."""
    hours = (window.until - window.since).total_seconds() / 3600
    return usage_total.with_columns(
        tokens_per_hour=TOKENS / hours, usd_per_hour=pl.col("api_equivalent_usd") / hours
    )


def cache_by_model(usage_by_model: pl.LazyFrame) -> pl.LazyFrame:
    """One row per harness and model, with the share of its input that was read from a cache."""
    return usage_by_model.with_columns(hit_percent=HIT_PERCENT)


def cache_total(usage_total: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all turns, with the share of their input that was read from a cache."""
    return usage_total.with_columns(hit_percent=HIT_PERCENT)
