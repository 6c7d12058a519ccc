"""Who pays for each turn."""

import polars as pl


def billed_turns(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn, with its basis (plan or metered) and what it adds to a bill.

    Both are null while nothing says whether a plan covered the turn, and no transcript does.
    """
    basis = pl.col("basis")
    return priced_turns.with_columns(basis=pl.lit(None, pl.String)).with_columns(
        billed_usd=pl.when(basis == "metered")
        .then("api_equivalent_usd")
        .when(basis == "plan")
        .then(0.0)
    )
