"""Which commits are yours, which of them an agent made, and when work went into each.

A `change` is a commit through all its amends and rebases.
"""

from datetime import timedelta

import polars as pl

from ...settings.thresholds.commits import CHANGE_CLASSES, QUIET_COMMIT, SYNCED_COMMIT

FIXUP = r"^(?:fixup|squash|amend)! "
SHORTEST_HASH = 7
END_OF_SECOND = timedelta(milliseconds=999)  # git rounds a time down to the second


def agent_commits(nearby_steps: pl.LazyFrame, commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per `git commit` of an agent whose printed hash is that of a known commit."""
    known = commits.select(
        *("hash", "change", "author", "authored_at"),
        made_in="repository",
        made_at="time",
        start=pl.col("hash").str.head(SHORTEST_HASH),
    )
    return (
        nearby_steps.select("step_id", "time", "repository", "commit_hash")
        .with_columns(start=pl.col("commit_hash").str.head(SHORTEST_HASH))
        .join(known, on="start")
        .filter(
            pl.col("hash").str.starts_with(pl.col("commit_hash")),
            pl.col("made_at") >= pl.col("time") - QUIET_COMMIT,  # not an old one, quoted
        )
        .sort(pl.col("made_in").ne_missing(pl.col("repository")), "made_in", "hash")
        .unique("step_id", keep="first")
        .select(
            *("step_id", "hash", "change", "author"),
            repository="made_in",
            # Amending a colleague's commit does not make their address yours.
            vouches=pl.col("made_at") - pl.col("authored_at") <= QUIET_COMMIT,
        )
    )


def own_commits(commits: pl.LazyFrame, agent_commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per commit of yours near the window, at its first time and with its present hash."""
    authors = pl.concat(
        [commits.filter("yours").select("author"), agent_commits.filter("vouches").select("author")]
    )
    printed = agent_commits.select("change")
    by_you = commits.filter(~pl.col("merge")).join(authors, on="author", how="semi")
    classes = {kind: name for name, kinds in CHANGE_CLASSES.items() for kind in kinds}
    kind = pl.col("subject").str.to_lowercase().str.extract(r"^(\w+)(?:\([^)]*\))?!?:")
    return (
        commits.join(pl.concat([by_you.select("change"), printed]), on="change", how="semi")
        .sort(
            ~pl.col("subject").str.contains(FIXUP), "reachable", "landed", "time", "amended", "hash"
        )
        .group_by("change")
        .agg(
            pl.col("hash", "repository", "subject", "reachable", "landed").last(),
            time=pl.col("authored_at").min(),
        )
        .with_columns(
            change_class=kind.replace_strict(classes, default="other", return_dtype=pl.String)
        )
    )


def commit_moments(commits: pl.LazyFrame, own_commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per time that work went into a commit of yours. A rebase is no such time."""
    moment = pl.when("amended").then("time").otherwise("authored_at") + END_OF_SECOND
    return (
        commits.filter(pl.col("source") != SYNCED_COMMIT)
        .join(own_commits, on="change", how="semi")
        .sort("time", "hash")
        .select("change", "repository", "branch", "worktree", "files", moment=moment)
        .unique(["change", "repository", "moment"], keep="first")
        .sort("moment", "change")
    )
