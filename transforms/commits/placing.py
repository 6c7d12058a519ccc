"""Which commit each turn led to: by the transcript's evidence first, and only then by time.

Turns are placed on changes, and shown with the hash that the change has now.
"""

import polars as pl

from ...settings.thresholds.commits import BASES, GUESSES
from .joins import Direction, folder_homes, with_more, with_nearest

WAITING = ("not_yet_committed", "no_commit_within_a_day")  # the reasons that a commit would end


def turn_places(
    turns: pl.LazyFrame,
    nearby_steps: pl.LazyFrame,
    agent_commits: pl.LazyFrame,
    commit_moments: pl.LazyFrame,
    folders: pl.LazyFrame,
    elsewhere: pl.Expr,
) -> pl.LazyFrame:
    """One row per turn, in order, with its repository and worktree as far as they can be told.

    Another machine's turn has neither: a folder of the same name here is not its folder.
    """
    turns = turns.with_columns(
        pl.when(~elsewhere).then(pl.col("directory", "branch")), elsewhere=elsewhere
    )
    clues = pl.concat(
        [
            nearby_steps.select("step_id", "directory", "branch"),
            turns.select("directory", "branch"),
        ],
        how="diagonal",
    )
    homes = folder_homes(clues, agent_commits, commit_moments, folders)
    where = ("directory", "branch", "elsewhere")
    return (
        turns.select("turn_id", "time", "session_id", "subagent_id", *where)
        .join(homes, on="directory", how="left")
        .with_columns(fault=pl.when("elsewhere").then(pl.lit("other_machine")).otherwise("fault"))
        .drop("elsewhere")
        .sort("time")
    )


def turn_commits(
    turn_places: pl.LazyFrame,
    nearby_instructions: pl.LazyFrame,
    commit_evidence: pl.LazyFrame,
    commit_moments: pl.LazyFrame,
    own_commits: pl.LazyFrame,
    placements: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per placed turn: its commit, and the basis for saying so."""
    asked = nearby_instructions.select("session_id", asked_at="time").sort("asked_at")
    # A call counts from its turn's time, which some agents stamp before it and some after.
    stamped = with_more(commit_evidence, turn_places.select("turn_id", stamp="time"), "turn_id")
    evidence = _in_lanes(
        stamped.with_columns(time=pl.coalesce("stamp", "time")).sort("time", "step_id"), asked
    )
    rows, sure = _in_lanes(turn_places, asked), evidence.drop_nulls("change")
    # A subagent's own calls, then the instruction's, then the session's next. Looking back serves
    # the tests and the closing reply, and stops at an edit that was never committed.
    searches: list[tuple[pl.LazyFrame, list[str], Direction]] = [
        (sure, ["lane"], "forward"),
        (evidence, ["lane"], "backward"),
        (sure, ["task"], "forward"),
        (evidence, ["task"], "backward"),
        (sure, ["session_id"], "forward"),
    ]
    moments = commit_moments.with_columns(time="moment")
    for basis in GUESSES:
        keys = ["repository"] if basis == "time" else ["repository", basis]
        searches.append((moments.with_columns(basis=pl.lit(basis)), keys, "forward"))
    rows = rows.with_columns(change=pl.lit(None, pl.String), basis=pl.lit(None, pl.String))
    for found, keys, direction in searches:
        found = found.select(*keys, found="change", how="basis", found_at="time")
        rows = with_nearest(rows, found, "found_at", keys, direction)
        rows = _taking(rows, pl.col("change").is_null()).drop("found_at")
    kept = placements.join(own_commits, on="change", how="semi")
    kept = kept.select(turn_id="placement_id", found="change", how="basis")
    ranks = {basis: rank for rank, basis in enumerate(BASES)}
    was, now = (pl.col(c).replace_strict(ranks, default=len(ranks)) for c in ("how", "basis"))
    return (
        _taking(with_more(rows, kept, "turn_id"), was <= now)
        .select("turn_id", "change", "basis")
        .join(own_commits.select("change", "hash", "repository"), on="change")
        .select("turn_id", "hash", "repository", "basis", "change")
    )


def unplaced_turns(
    turn_places: pl.LazyFrame, turn_commits: pl.LazyFrame, commit_moments: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per turn that is on no commit, with the reason."""
    latest = commit_moments.group_by("repository").agg(pl.col("moment").max())
    homeless = pl.col("repository").is_null()
    nameless = (pl.col("fault") == "unknown_author") & pl.col("moment").is_not_null()
    reason = pl.coalesce(
        pl.when(pl.col("fault") == "other_machine").then("fault"),
        pl.when(pl.col("directory").is_null()).then(pl.lit("no_directory")),
        pl.when(homeless & pl.col("gone")).then(pl.lit("directory_gone")),
        pl.when(homeless).then(pl.lit("outside_repository")),
        pl.when(~nameless).then("fault"),
        pl.when(pl.col("moment") > pl.col("time")).then(pl.lit("no_commit_within_a_day")),
        pl.lit("not_yet_committed"),
    )
    return (
        turn_places.join(turn_commits, on="turn_id", how="anti")
        .join(latest, on="repository", how="left")
        .select("turn_id", reason=reason)
    )


def _in_lanes(rows: pl.LazyFrame, asked: pl.LazyFrame) -> pl.LazyFrame:
    """With a key for the row's instruction, `task`, and for its subagent in that, `lane`."""
    rows = with_nearest(rows, asked, "asked_at", ["session_id"], "backward", None)
    task = pl.col("session_id").hash(1) ^ pl.col("asked_at").hash(2)
    subagent = pl.when(pl.col("subagent_id").is_not_null()).then(pl.col("subagent_id").hash(3))
    return rows.with_columns(task=task, lane=task ^ subagent)


def _taking(rows: pl.LazyFrame, better: pl.Expr) -> pl.LazyFrame:
    """Place a row on the change that was `found` for it, where that is better."""
    take = better & pl.col("found").is_not_null()
    return rows.with_columns(
        change=pl.when(take).then("found").otherwise("change"),
        basis=pl.when(take).then("how").otherwise("basis"),
    ).drop("found", "how")
