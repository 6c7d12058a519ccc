"""Spend as the lines of a bill. Days are UTC days, as billing formats ask."""

import polars as pl

from ..identity import not_from
from ..measures import TIMESTAMP, TOKEN_COLUMNS, USAGE, known_sum
from .allocation import TAGS

KEY = ("starts_at", "category", "provider", "basis", "sku", *TAGS)
CHARGE = {
    "category": pl.String,  # Usage, or Purchase for a plan's fee
    **dict.fromkeys(("starts_at", "ends_at"), TIMESTAMP),
    **dict.fromkeys(("provider", "maker", "basis", "sku", *TAGS), pl.String),
    **dict.fromkeys(("list_usd", "billed_usd"), pl.Float64),
    "months": pl.Float64,  # how much of a plan a Purchase buys
    **dict.fromkeys(("turns", "unpriced_turns", *TOKEN_COLUMNS), pl.Int64),
}
FOLDERS = r"(?s)^(?:[~.]*|[A-Za-z]:)[/\\](?:.*[/\\])?([^/\\]+)[/\\]*$"


def usage_charges(tagged_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per UTC day, provider, basis, model and set of tags."""
    return (
        tagged_turns.with_columns(
            starts_at=pl.col("time").dt.truncate("1d"),
            category=pl.lit("Usage"),
            sku=pl.col("model").str.replace(FOLDERS, "$1"),  # a local model may be named by path
        )
        .group_by(KEY)
        .agg(*USAGE, known_sum("billed_usd"), pl.col("maker").min())
        .rename({"api_equivalent_usd": "list_usd"})
        .with_columns(ends_at=pl.col("starts_at").dt.offset_by("1d"))
    )


def own_fee_charges(
    fee_charges: pl.LazyFrame, billed_turns: pl.LazyFrame, other_machines: list[str]
) -> pl.LazyFrame:
    """One row per fee charge that this machine has a part in, cut down to that part.

    Synced machines share a fee as they share the turns that its provider's plans covered that
    month, and equally if there were none.
    """
    shares = (
        billed_turns.filter(pl.col("basis") == "plan")
        .group_by("provider", month=pl.col("time").dt.truncate("1mo"))
        .agg(share=not_from(other_machines).mean())
    )
    share = pl.col("share").fill_null(1 / (len(other_machines) + 1))
    return (
        fee_charges.with_columns(month=pl.col("starts_at").dt.truncate("1mo"))
        .join(shares, on=["provider", "month"], how="left")
        .filter(share > 0)
        .with_columns(pl.col("months", "list_usd", "billed_usd") * share)
        .drop("month", "share")
    )


def charges(usage_charges: pl.LazyFrame, fee_charges: pl.LazyFrame) -> pl.LazyFrame:
    """One row per charge of any category, oldest first. An unknown cost is null."""
    parts = [pl.LazyFrame(schema=CHARGE), usage_charges, fee_charges]
    return pl.concat(parts, how="diagonal").sort(KEY, nulls_last=True)
