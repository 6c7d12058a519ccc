"""Expressions that several stages share."""

import polars as pl

TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
TOKENS = pl.sum_horizontal(TOKEN_COLUMNS)
CONTEXT = pl.col("input_tokens") + pl.col("cache_read_tokens") + pl.col("cache_write_tokens")


def known_sum(column: str) -> pl.Expr:
    """A sum that is null, not zero, when nothing in it is known."""
    return pl.when(pl.col(column).count() > 0).then(pl.col(column).sum()).alias(column)


USAGE = (
    pl.len().cast(pl.Int64).alias("turns"),
    *(pl.col(column).sum() for column in TOKEN_COLUMNS),
    known_sum("api_equivalent_usd"),
    pl.col("api_equivalent_usd").null_count().cast(pl.Int64).alias("unpriced_turns"),
)
