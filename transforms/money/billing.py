"""Who pays for each turn."""

import polars as pl

from .payers import with_billing


def billed_turns(
    priced_turns: pl.LazyFrame, plan_periods: pl.LazyFrame, readings: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per turn, with its plan, its basis (plan or metered) and why, and its billed cost.

    With no plan known, only a key or a cloud says who pays, and all else is null. `plan_period`
    numbers the row of `plan_periods`.
    """
    return priced_turns.pipe(with_billing, plan_periods.collect(), readings, pl.lit(True))
