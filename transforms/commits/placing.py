"""Which commit each turn led to: by the transcript's evidence first, and only then by time.

A `change` is a commit through all its amends and rebases. Turns are placed on changes, and shown
with the hash that the change has now.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

import polars as pl

from ...settings.thresholds.commits import (
    BASES,
    CHANGE_CLASSES,
    GUESSES,
    LATE_COMMIT,
    NEXT_COMMIT,
    QUIET_COMMIT,
    SYNCED_COMMIT,
)
from ..measures import TIMESTAMP

EDITED_FOLDER = pl.col("path").str.replace(r"[/\\][^/\\]*$", "")
FIXUP = r"^(?:fixup|squash|amend)! "
SHORTEST_HASH = 7
END_OF_SECOND = timedelta(milliseconds=999)  # git rounds a time down to the second
ANSWERED = pl.col("outcome").fill_null("ok") == "ok"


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


def commit_evidence(
    nearby_steps: pl.LazyFrame,
    agent_commits: pl.LazyFrame,
    commit_moments: pl.LazyFrame,
    folders: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per commit that an agent made, and per edit in a repository, with its commit."""
    steps = nearby_steps.drop("repository").sort("time", "step_id")
    homes = _homes(nearby_steps, agent_commits, commit_moments, folders)
    made = _made(_left(steps.filter("commits"), homes, "directory"), agent_commits, commit_moments)
    edits = _edits(steps.filter(pl.col("kind") == "edit", ANSWERED), homes, folders, commit_moments)
    # An edit goes to the session's next own commit, unless you committed its file before that.
    following = made.select("session_id", "repository", own="change", how="basis", made_at="time")
    by_agent = made.select("change", by_agent=pl.lit(True)).unique()
    sooner = (pl.col("moment") < pl.col("made_at")) & pl.col("by_agent").is_null()
    overruled = pl.col("own").is_not_null() & ~sooner.fill_null(False)
    edits = _asof(
        _left(edits, by_agent, "change"), following, "made_at", ["session_id", "repository"]
    ).with_columns(
        change=pl.when(overruled).then("own").otherwise("change"),
        basis=pl.when(overruled).then("how").otherwise(pl.lit("files")),
    )
    columns = ("step_id", "turn_id", "time", "session_id", "subagent_id", "change", "basis")
    return pl.concat([made.select(columns), edits.select(columns)])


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
    homes = _homes(clues, agent_commits, commit_moments, folders)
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

    def in_instructions(rows: pl.LazyFrame) -> pl.LazyFrame:
        rows = _asof(rows, asked, "asked_at", ["session_id"], "backward", None)
        task = pl.col("session_id").hash(1) ^ pl.col("asked_at").hash(2)
        subagent = pl.when(pl.col("subagent_id").is_not_null()).then(pl.col("subagent_id").hash(3))
        return rows.with_columns(task=task, lane=task ^ subagent)

    # A call counts from its turn's time, which some agents stamp before it and some after.
    stamped = _left(commit_evidence, turn_places.select("turn_id", stamp="time"), "turn_id")
    evidence = in_instructions(
        stamped.with_columns(time=pl.coalesce("stamp", "time")).sort("time", "step_id")
    )
    rows, sure = in_instructions(turn_places), evidence.drop_nulls("change")
    # A subagent's own calls, then the instruction's, then the session's next. Looking back serves
    # the tests and the closing reply, and stops at an edit that was never committed.
    searches: list[tuple[pl.LazyFrame, list[str], Literal["forward", "backward"]]] = [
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
        rows = _asof(rows, found, "found_at", keys, direction)
        rows = _taking(rows, pl.col("change").is_null()).drop("found_at")
    kept = placements.join(own_commits, on="change", how="semi")
    kept = kept.select(turn_id="placement_id", found="change", how="basis")
    ranks = {basis: rank for rank, basis in enumerate(BASES)}
    was, now = (pl.col(c).replace_strict(ranks, default=len(ranks)) for c in ("how", "basis"))
    return (
        _taking(_left(rows, kept, "turn_id"), was <= now)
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


def _homes(
    clues: pl.LazyFrame, agent_commits: pl.LazyFrame, moments: pl.LazyFrame, folders: pl.LazyFrame
) -> pl.LazyFrame:
    """A folder that is gone is of the repository that has its commits, or alone has its branch."""
    printed = clues.select("step_id", "directory").join(agent_commits, on="step_id")
    sole = (
        moments.filter(~pl.col("branch").is_in(["main", "master", "trunk", "develop"]))
        .select("branch", "repository")
        .unique()
        .unique("branch", keep="none")
    )
    named = clues.select("directory", "branch").unique().join(sole, on="branch")
    guesses = pl.concat(
        each.group_by("directory").agg(guess=pl.col("repository").min())
        for each in (printed, named)
    ).unique("directory", keep="first")
    return _left(folders.rename({"folder": "directory"}), guesses, "directory").select(
        *("directory", "worktree", "gone", "fault"),
        repository=pl.coalesce("repository", pl.when("gone").then("guess")),
    )


def _made(steps: pl.LazyFrame, agent_commits: pl.LazyFrame, moments: pl.LazyFrame) -> pl.LazyFrame:
    """With no hash to go by, a call made the first commit after it that no other call printed."""
    free = moments.join(agent_commits, on="change", how="anti")
    printed = agent_commits.select("step_id", "change", made_in="repository")
    rows = _left(steps, printed, "step_id").with_columns(
        repository=pl.coalesce("made_in", "repository"),
        basis=pl.when(pl.col("change").is_null())
        .then(pl.lit("quiet"))
        .otherwise(pl.lit("printed")),
    )
    rows = rows.filter(
        ANSWERED | pl.col("change").is_not_null() | pl.col("commit_hash").is_not_null()
    )
    for keys in (["repository", "worktree"], ["repository", "branch"], ["repository"]):
        found = free.select(*keys, "moment", found="change")
        rows = _asof(rows, found, "moment", keys, within=QUIET_COMMIT)
        rows = rows.with_columns(pl.coalesce("change", "found")).drop("found", "moment")
    return rows.drop_nulls("change")


def _edits(
    steps: pl.LazyFrame, homes: pl.LazyFrame, folders: pl.LazyFrame, moments: pl.LazyFrame
) -> pl.LazyFrame:
    """Each edit with the next commit of its file: in its worktree, on its branch, or anywhere."""
    touches = moments.explode("files").rename({"files": "file"}).drop_nulls("file")
    name = r"([^/\\]*)$"
    session = homes.select("directory", home="repository")
    rows = (
        _left(
            _left(steps.with_columns(folder=EDITED_FOLDER), folders, "folder"), session, "directory"
        )
        .with_columns(repository=pl.coalesce("repository", pl.when("gone").then("home")))
        .drop_nulls("repository")
    )
    files = touches.select("repository", "file").unique()
    # Where the worktree's top is unknown, a file is the longest committed path that it ends with.
    ends = (
        pl.col("path").str.replace_all("\\", "/", literal=True).str.ends_with("/" + pl.col("file"))
    )
    matched = (
        rows.select("repository", "path", "inside")
        .unique()
        .with_columns(name=pl.col("path").str.extract(name))
        .join(files.with_columns(name=pl.col("file").str.extract(name)), on=["repository", "name"])
        .filter(pl.coalesce(pl.col("inside") + pl.col("name") == pl.col("file"), ends))
        .group_by("repository", "path")
        .agg(pl.col("file").sort_by(pl.col("file").str.len_bytes()).last())
    )
    rows = _left(rows, matched, "repository", "path").with_columns(
        change=pl.lit(None, pl.String), moment=pl.lit(None, TIMESTAMP)
    )
    for where, within in (
        (["worktree"], NEXT_COMMIT),
        (["branch"], NEXT_COMMIT),
        ([], LATE_COMMIT),
    ):
        keys = ["repository", "file", *where]
        found = touches.select(*keys, found="change", found_at="moment")
        rows = (
            _asof(rows, found, "found_at", keys, within=within)
            .with_columns(pl.coalesce("change", "found"), pl.coalesce("moment", "found_at"))
            .drop("found", "found_at")
        )
    return rows


def _taking(rows: pl.LazyFrame, better: pl.Expr) -> pl.LazyFrame:
    take = better & pl.col("found").is_not_null()
    return rows.with_columns(
        change=pl.when(take).then("found").otherwise("change"),
        basis=pl.when(take).then("how").otherwise("basis"),
    ).drop("found", "how")


def _left(rows: pl.LazyFrame, more: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    return rows.join(more, on=keys, how="left", maintain_order="left")


def _asof(
    rows: pl.LazyFrame,
    found: pl.LazyFrame,
    on: str,
    keys: Sequence[str],
    direction: Literal["forward", "backward"] = "forward",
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
