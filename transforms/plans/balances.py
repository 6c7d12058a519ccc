"""Credit, spend and counts that vendors were asked for, each in its own unit."""

from datetime import datetime

import polars as pl

from ...settings.thresholds.windows import MAIN_SERIES, POLLED, STALE_AFTER
from .seating import SEAT

TIME = pl.col("time")
KINDS = pl.Enum(["balance", "spend", "count"])


def latest_polls(readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per figure in each account's last answer from each source.

    An account that fell silent before another began is a key that was replaced, and is left out.
    """
    asked, last = (*SEAT, "source"), pl.col("last")
    replaced = (pl.col("first").max() > last) & (last.max() > last + STALE_AFTER)
    return (
        readings.filter(pl.col("harness") == POLLED, pl.col("kind") != "bucket")
        .with_columns(first=TIME.min().over(asked), last=TIME.max().over(asked))
        .filter(last == TIME, ~replaced.over("source"), pl.col("kind") != "nothing")
        .drop("first", "last")
    )


def vendor_amounts(latest_polls: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per account and balance, spend or count whose period has not ended since."""
    series, kind = pl.col("series"), pl.col("kind")
    main = (series == pl.col("provider")) | series.is_in(list(MAIN_SERIES.values()))
    return (
        latest_polls.filter(pl.col("amount").is_not_null())
        .filter((now < pl.col("resets_at")).fill_null(True))
        .sort("time", "source")
        .unique([*SEAT, "kind", "series", "unit"], keep="last")
        .select(
            *SEAT,
            *("kind", "amount", "unit", "period", "resets_at"),
            name=pl.when(~main).then(series),
            limit="amount_limit",
            read_at=TIME,
        )
        .sort(*SEAT, kind.cast(KINDS), "name", pl.col("unit") != "USD", "unit")
    )


def vendor_buckets(readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per bucket of an organisation's tokens, with no time counted twice.

    A UTC day that was read in several widths keeps the one that holds most, else the narrowest.
    """
    day = ("source", "account", TIME.dt.date().alias("day"))
    width, tokens = pl.col("window_minutes"), pl.col("^.+_tokens$")
    return (
        readings.filter(pl.col("kind") == "bucket")
        .with_columns(held=pl.sum_horizontal(tokens).sum().over(*day, width))
        .filter(width.eq_missing(width.sort_by(-pl.col("held"), width).first().over(*day)))
        .select(*SEAT, "source", "series", TIME, width, "model", tokens)
    )
