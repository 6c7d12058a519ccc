"""What the stages share that set a period against its baseline."""

import polars as pl

from ...settings.clock import Window
from ...settings.thresholds.scorecard import baseline_of
from ..measures import first_case

CURRENT = pl.col("period") == "current"


def by_period(rows: pl.LazyFrame, period: Window, time: str = "time") -> pl.LazyFrame:
    """The rows of the period and of its baseline, with `period` saying which."""
    at = pl.col(time)
    name = pl.when(at >= period.since).then(pl.lit("current")).otherwise(pl.lit("baseline"))
    return rows.filter(at >= baseline_of(period).since, at <= period.until).with_columns(
        period=name
    )


def beside_baseline(rows: pl.LazyFrame, keys: list[str], *figures: str) -> pl.LazyFrame:
    """The period's rows, with each of these figures from the baseline as `baseline_<figure>`."""
    before = rows.filter(~CURRENT).select(*keys, pl.col(figures).name.prefix("baseline_"))
    return rows.filter(CURRENT).drop("period").join(before, keys, "left", nulls_equal=True)


def direction(change: pl.Expr, least: pl.Expr | float, up: str, down: str) -> pl.Expr:
    """Null when the change is unknown."""
    return first_case(unchanged=change.abs() < least, **{up: change > 0, down: change < 0})
