"""Joins rows to the plan in force at their time. Expressions, so that an unused one is dropped."""

import polars as pl

from ...settings.plans import PROVIDER_NAMES


def with_plan(rows: pl.LazyFrame, plan_periods: pl.LazyFrame) -> pl.LazyFrame:
    """Adds `plan` to rows that have a provider, an account and a time. Unknown is null."""
    periods = plan_periods.collect()
    return rows.with_columns(plan=of_period(periods["plan"], period_in_force(periods)))


def period_in_force(periods: pl.DataFrame) -> pl.Expr:
    """The number of the row's period, counting from 0."""
    holders = periods.with_row_index().partition_by("provider", "account")
    return pl.coalesce(*(_among(own, periods) for own in holders), pl.lit(None, pl.UInt32))


def of_period(values: pl.Series, period: pl.Expr) -> pl.Expr:
    return pl.lit(values).gather(period) if len(values) else pl.lit(None, values.dtype)


def _among(own: pl.DataFrame, periods: pl.DataFrame) -> pl.Expr:
    provider, account = own.item(0, "provider"), own.item(0, "account")
    names = [provider, *(name for name, meant in PROVIDER_NAMES.items() if meant == provider)]
    named = periods["account"].filter(periods["provider"] == provider).drop_nulls().unique()
    held = (
        [pl.col("account") == account] if account else [pl.col("account") != each for each in named]
    )
    numbers = (
        pl.when(pl.col("time").is_between(since, until, "left")).then(pl.lit(number, pl.UInt32))
        for number, since, until in own.select("index", "since", "until").iter_rows()
    )
    billed_by = pl.any_horizontal(pl.col("provider") == name for name in names)
    return pl.when(billed_by, *held).then(pl.coalesce(numbers))
