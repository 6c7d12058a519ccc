"""Others' commits are stored without their words: subject, branch, worktree and files."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from ...transforms.commits.own import agent_commits, own_commits


def by_you(authors: pl.Series) -> pl.Expr:
    return pl.col("yours") | pl.col("author").is_in(authors.implode())


def only_your_words(
    fresh: pl.DataFrame, stored: pl.DataFrame, steps: pl.LazyFrame, authors: pl.Series
) -> pl.DataFrame:
    """Of others' commits, placement needs only the hashes, the times and what they merged."""
    if fresh["yours"].all():
        return fresh
    once_yours = stored.drop_nulls("subject")["commit_id"].implode()
    own = _own(fresh, steps, authors) | pl.col("commit_id").is_in(once_yours)
    return fresh.with_columns(
        pl.when(own).then(pl.col("subject", "branch", "worktree")),
        files=pl.when(own).then("files").otherwise(pl.col("files").list.head(0)),
    )


def lacking_words(
    stored: pl.DataFrame, starts: Mapping[str, datetime], steps: pl.LazyFrame, authors: pl.Series
) -> list[str]:
    """Repositories to read again, as a commit that was stored as another's has proved yours."""
    bare = stored.filter("reachable", pl.col("subject").is_null())
    if bare.is_empty():
        return []
    latest = bare.filter(_own(stored, steps, authors)).group_by("repository").agg(pl.max("time"))
    return [root for root, time in latest.iter_rows() if root in starts and time >= starts[root]]


def _own(commits: pl.DataFrame, steps: pl.LazyFrame, authors: pl.Series) -> pl.Expr:
    """Whether a row of these commits is yours, or a version of one that is."""
    yours = by_you(authors)
    rows = commits.with_columns(yours).lazy()
    changes = own_commits(rows, agent_commits(steps, rows)).select("change").collect()
    return yours | pl.col("change").is_in(changes.to_series().implode())
