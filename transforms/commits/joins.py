"""The joins that evidence and placing share. Each keeps its rows' order."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

import polars as pl

from ...settings.thresholds.commits import NEXT_COMMIT

Direction = Literal["forward", "backward"]
SHARED_BRANCHES = ["main", "master", "trunk", "develop"]


def with_more(rows: pl.LazyFrame, more: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    return rows.join(more, on=keys, how="left", maintain_order="left")


def with_nearest(
    rows: pl.LazyFrame,
    found: pl.LazyFrame,
    on: str,
    keys: Sequence[str],
    direction: Direction = "forward",
    within: timedelta | None = NEXT_COMMIT,
) -> pl.LazyFrame:
    """Both are in order of time. An unknown key matches nothing."""
    return rows.join_asof(
        found.drop_nulls(keys),
        left_on="time",
        right_on=on,
        by=keys,
        strategy=direction,
        tolerance=within,
        check_sortedness=False,
    )


def folder_homes(
    clues: pl.LazyFrame, agent_commits: pl.LazyFrame, moments: pl.LazyFrame, folders: pl.LazyFrame
) -> pl.LazyFrame:
    """A folder that is gone is of the repository that has its commits, or alone has its branch."""
    printed = clues.select("step_id", "directory").join(agent_commits, on="step_id")
    sole = (
        moments.filter(~pl.col("branch").is_in(SHARED_BRANCHES))
        .select("branch", "repository")
        .unique()
        .unique("branch", keep="none")
    )
    named = clues.select("directory", "branch").unique().join(sole, on="branch")
    guesses = pl.concat(
        each.group_by("directory").agg(guess=pl.col("repository").min())
        for each in (printed, named)
    ).unique("directory", keep="first")
    return with_more(folders.rename({"folder": "directory"}), guesses, "directory").select(
        *("directory", "worktree", "gone", "fault"),
        repository=pl.coalesce("repository", pl.when("gone").then("guess")),
    )
