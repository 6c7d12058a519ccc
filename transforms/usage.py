"""Turns, tokens and API value, added up."""

import polars as pl

from .measures import TOKENS, USAGE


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
