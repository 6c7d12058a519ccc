"""Merged pull requests, read from git alone, and the turns behind each."""

import polars as pl

from ...settings.thresholds.commits import NEXT_PULL
from .placing import WAITING


def commit_pulls(commits: pl.LazyFrame, own_commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per commit of yours that is, was merged by, or was squashed into a pull request.

    A squash leaves no link, so a commit that never landed goes to your next squash of most of
    its files.
    """
    pulls = commits.drop_nulls("pull").unique("hash")
    landings = pulls.select("hash", "time", number="pull", home="repository")
    own = commits.join(own_commits, on="change", how="semi")
    linked = own.select(
        "change", hash=pl.when(pl.col("pull").is_null()).then("merged_by").otherwise("hash")
    )
    squashes = (
        pulls.join(own_commits, on="change", how="semi")
        .select("repository", "hash", "files", merged_at="time")
        .explode("files")
    )
    squashed = (
        own.join(own_commits.filter(~pl.col("landed")).select("hash"), on="hash", how="semi")
        .unique("hash")
        .select("change", "repository", "authored_at", "files", size=pl.col("files").list.len())
        .explode("files")
        .join(squashes, on=["repository", "files"])
        .filter((pl.col("merged_at") - pl.col("authored_at")).is_between(pl.duration(), NEXT_PULL))
        .group_by("change", "hash")
        .agg(most=pl.len() * 2 > pl.col("size").first())
        .filter("most")
        .drop("most")
    )
    return (
        pl.concat([linked, squashed])
        .join(landings, on="hash")
        .sort("time", "hash")
        .unique("change", keep="first")
        .rename({"home": "repository"})
    )


def merged_pulls(commit_pulls: pl.LazyFrame) -> pl.LazyFrame:
    """One row per pull request with a commit of yours that landed on the default branch."""
    return commit_pulls.select("repository", "number", "hash", "time").unique().sort("time", "hash")


def turn_pulls(
    turn_commits: pl.LazyFrame,
    commit_pulls: pl.LazyFrame,
    merged_pulls: pl.LazyFrame,
    turn_places: pl.LazyFrame,
    unplaced_turns: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per turn behind a merged pull request: its commit's, or with no commit the next."""
    waiting = unplaced_turns.filter(pl.col("reason").is_in(WAITING))
    by_time = (
        turn_places.join(waiting, on="turn_id", how="semi", maintain_order="left")
        .join_asof(
            merged_pulls,
            on="time",
            by="repository",
            strategy="forward",
            tolerance=NEXT_PULL,
            check_sortedness=False,
        )
        .drop_nulls("hash")
    )
    by_commit = turn_commits.select("turn_id", "change").join(commit_pulls, on="change")
    return pl.concat(each.select("turn_id", "hash", "number") for each in (by_commit, by_time))
