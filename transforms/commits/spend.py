"""Usage and value by commit, and what is on none."""

import polars as pl

from ...settings.thresholds.commits import BASES, GUESSES
from ..measures import TOKEN_COLUMNS, TOKENS, USAGE, known_sum, tally

VALUE = pl.col("api_equivalent_usd")
DEAREST = (-VALUE, -TOKENS)


def spend_by_commit(
    tagged_turns: pl.LazyFrame, turn_commits: pl.LazyFrame, own_commits: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per commit with agent work behind it, dearest first."""
    placed = turn_commits.select("turn_id", "hash", placed_by="basis", made_in="repository")
    rank = pl.col("placed_by").replace_strict({basis: n for n, basis in enumerate(BASES)})
    turns = tagged_turns.join(placed, on="turn_id").with_columns(rank=rank)
    names = tagged_turns.group_by("repository").agg(pl.col("repo").min())
    folder = pl.col("repository").str.extract(r"([^/\\]*)$")
    return (
        turns.group_by("hash")
        .agg(
            *USAGE,
            basis=pl.col("placed_by").sort_by("rank").first(),
            guessed_turns=tally(pl.col("placed_by").is_in(GUESSES)),
            sessions=pl.col("session_id").n_unique().cast(pl.Int64),
            first_turn_at=pl.col("time").min(),
        )
        .join(own_commits, on="hash")
        .join(names, on="repository", how="left")
        .with_columns(repo=pl.coalesce("repo", folder))
        .sort(*DEAREST, "hash", nulls_last=True)
    )


def commit_rows(spend_by_commit: pl.LazyFrame, top: int) -> pl.LazyFrame:
    """One row per commit among the `top` dearest. With 0, every commit, newest first."""
    return (
        spend_by_commit.head(top) if top else spend_by_commit.sort("time", "hash", descending=True)
    )


def commit_others(spend_by_commit: pl.LazyFrame, top: int) -> pl.LazyFrame:
    """One row for the commits after the `top` dearest, if there are any."""
    rest = spend_by_commit.slice(top) if top else spend_by_commit.clear()
    return rest.select(
        pl.col("turns", *TOKEN_COLUMNS, "unpriced_turns").sum(),
        known_sum("api_equivalent_usd"),
        commits=tally(),
    ).filter(pl.col("commits") > 0)


def commit_summary(spend_by_commit: pl.LazyFrame, usage_total: pl.LazyFrame) -> pl.LazyFrame:
    """One row for the usual commit, and the share placed: of value, or with no prices of turns."""
    placed = spend_by_commit.select(
        commits=tally(),
        median_usd=VALUE.median(),
        mean_usd=VALUE.mean(),
        placed_usd=VALUE.sum(),
        placed_turns=pl.col("turns").sum(),
    )
    by_turns = pl.col("placed_turns") / pl.col("turns")
    share = pl.when(VALUE > 0).then(pl.col("placed_usd") / VALUE).otherwise(by_turns)
    return placed.join(usage_total, how="cross").select(
        *("commits", "median_usd", "mean_usd"),
        placed_percent=(share * 100).fill_nan(None),
        measured_by=pl.when(VALUE > 0).then(pl.lit("value")).otherwise(pl.lit("turns")),
    )


def spend_by_placement(tagged_turns: pl.LazyFrame, turn_commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per basis on which turns were placed, strongest first."""
    return (
        tagged_turns.drop("basis", strict=False)
        .join(turn_commits.select("turn_id", "basis"), on="turn_id")
        .group_by("basis")
        .agg(USAGE)
        .sort(pl.col("basis").cast(pl.Enum(list(BASES))))
    )


def unplaced_spend(tagged_turns: pl.LazyFrame, unplaced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per reason why turns are on no commit, dearest first."""
    return (
        tagged_turns.drop("reason", strict=False)
        .join(unplaced_turns, on="turn_id")
        .group_by("reason")
        .agg(USAGE)
        .sort(*DEAREST, "reason", nulls_last=True)
    )
