"""Value and billed money, cut by one key. Only `spend_by_key` passes over the turns."""

import polars as pl

from ...settings.cuts import Cut
from ..local_days import local_period
from ..measures import TIMESTAMP, TOKEN_COLUMNS, TOKENS, USAGE, known_sum, sole, tally

VALUE = pl.col("api_equivalent_usd")
COUNTS = ("turns", *TOKEN_COLUMNS, "unpriced_turns", "unknown_billed_turns")
AMOUNTS = ("api_equivalent_usd", "billed_usd", "plan_covered_usd")
SUMS = (pl.col(COUNTS).sum(), *map(known_sum, AMOUNTS))
DEAREST_FIRST = (-VALUE, -TOKENS, pl.col("key"))


def matching_sessions(turns: pl.LazyFrame, session_prefix: str) -> pl.LazyFrame:
    """One row per session whose id starts with the prefix. A whole id matches itself alone."""
    exact = pl.col("session_id") == session_prefix
    return (
        turns.filter(pl.col("session_id").str.starts_with(session_prefix))
        .group_by("session_id")
        .agg(first_at=pl.col("time").min(), last_at=pl.col("time").max())
        .filter(exact | ~exact.any())
        .sort("session_id")
    )


def spend_by_key(tagged_turns: pl.LazyFrame, cut: Cut, zone: str) -> pl.LazyFrame:
    """One row per key, dearest first. A detail that the cut does not ask for is null."""
    homeless = pl.col("directory").is_null()
    details = {
        "harness": (sole("harness"), pl.String()),
        "session_id": (sole("session_id"), pl.String()),
        "repo": (pl.col("repo").min_by("in_repo_at"), pl.String()),
        "opened_at": (pl.col("main_opened_at").min(), TIMESTAMP),
        "sessions": (pl.col("session_id").n_unique().cast(pl.Int64), pl.Int64()),
        "no_directory_turns": (tally(pl.col("no_directory")), pl.Int64()),
        "no_directory_usd": (known_sum("no_directory_usd"), pl.Float64()),
    }
    wanted = {*cut.details, *(("no_directory_turns", "no_directory_usd") if cut.tag else ())}
    return (
        tagged_turns.with_columns(
            key=local_period(zone, cut.period) if cut.period else pl.col(cut.column),
            plan_covered_usd=pl.when(pl.col("basis") == "plan").then(VALUE),
            in_repo_at=pl.when(pl.col("repo").is_not_null()).then("time"),
            main_opened_at=pl.when(pl.col("subagent_id").is_null()).then("opened_at"),
            no_directory=homeless,
            no_directory_usd=pl.when(homeless).then(VALUE),
        )
        .group_by("key")
        .agg(
            *USAGE,
            known_sum("billed_usd"),
            known_sum("plan_covered_usd"),
            pl.col("billed_usd").null_count().cast(pl.Int64).alias("unknown_billed_turns"),
            **{name: found for name, (found, _) in details.items() if name in wanted},
        )
        .with_columns(
            **{name: pl.lit(None, of) for name, (_, of) in details.items() if name not in wanted}
        )
        .sort(DEAREST_FIRST, nulls_last=True)
    )


def spend_rows(spend_by_key: pl.LazyFrame, cut: Cut, top: int) -> pl.LazyFrame:
    """One row per key among the `top` dearest. With 0, every key, and periods in their order."""
    if top:
        return spend_by_key.head(top)
    return spend_by_key.sort("key") if cut.period else spend_by_key


def spend_others(spend_by_key: pl.LazyFrame, top: int) -> pl.LazyFrame:
    """One row for the keys after the `top` dearest, if there are any."""
    rest = spend_by_key.slice(top) if top else spend_by_key.clear()
    return rest.select(*SUMS, keys=tally()).filter(pl.col("keys") > 0)


def spend_total(spend_by_key: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all keys."""
    return spend_by_key.select(SUMS)


def key_coverage(spend_by_key: pl.LazyFrame) -> pl.LazyFrame:
    """One row for the share of work that has a key: of its value, or with no prices its turns."""
    missing, priced = pl.col("key").is_null(), VALUE.sum() > 0
    work = pl.when(priced).then(VALUE).otherwise("turns")
    return spend_by_key.select(
        tagged_percent=(work.filter(~missing).sum() / work.sum() * 100).fill_nan(None),
        measured_by=pl.when(priced).then(pl.lit("value")).otherwise(pl.lit("turns")),
        untagged_turns=pl.col("turns").filter(missing).sum(),
        untagged_usd=VALUE.filter(missing).first(),
        no_directory_turns=pl.col("no_directory_turns").filter(missing).sum(),
        no_directory_usd=pl.col("no_directory_usd").filter(missing).first(),
    )
