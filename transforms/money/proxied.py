"""What passed through the proxy."""

import polars as pl

from ...settings.sections.providers import SOURCE, UNKNOWN_USAGE
from ..measures import tally


def provider_traffic(turns: pl.LazyFrame, events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per provider with responses that only the proxy saw, or whose usage is unknown."""
    metered = turns.filter(pl.col("source") == SOURCE).select("provider", known=True)
    silent = events.filter(pl.col("kind") == UNKNOWN_USAGE).select(provider="target", known=False)
    known = pl.col("known")
    return (
        pl.concat([metered, silent])
        .group_by("provider")
        .agg(turns=tally(known), unknown_usage=tally(~known))
        .sort("provider")
    )


def uncounted_responses(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per proxied response that did not say all that it used, so that totals are short."""
    whose = "session_id", "workflow_id", "subagent_id"
    return events.filter(pl.col("kind") == UNKNOWN_USAGE).select("time", *whose, provider="target")
