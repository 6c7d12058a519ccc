"""The tool calls that tell of a commit: a `git commit`, or an edit of one of its files."""

import polars as pl

from ...settings.thresholds.commits import LATE_COMMIT, NEXT_COMMIT, QUIET_COMMIT
from ..measures import TIMESTAMP
from .joins import folder_homes, with_more, with_nearest

EDITED_FOLDER = pl.col("path").str.replace(r"[/\\][^/\\]*$", "")
ANSWERED = pl.col("outcome").fill_null("ok") == "ok"


def commit_evidence(
    nearby_steps: pl.LazyFrame,
    agent_commits: pl.LazyFrame,
    commit_moments: pl.LazyFrame,
    folders: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per commit that an agent made, and per edit in a repository, with its commit."""
    steps = nearby_steps.drop("repository").sort("time", "step_id")
    homes = folder_homes(nearby_steps, agent_commits, commit_moments, folders)
    made = _made(
        with_more(steps.filter("commits"), homes, "directory"), agent_commits, commit_moments
    )
    edits = _edits(steps.filter(pl.col("kind") == "edit", ANSWERED), homes, folders, commit_moments)
    # An edit goes to the session's next own commit, unless you committed its file before that.
    following = made.select("session_id", "repository", own="change", how="basis", made_at="time")
    by_agent = made.select("change", by_agent=pl.lit(True)).unique()
    sooner = (pl.col("moment") < pl.col("made_at")) & pl.col("by_agent").is_null()
    overruled = pl.col("own").is_not_null() & ~sooner.fill_null(False)
    edits = with_more(edits, by_agent, "change")
    edits = with_nearest(edits, following, "made_at", ["session_id", "repository"]).with_columns(
        change=pl.when(overruled).then("own").otherwise("change"),
        basis=pl.when(overruled).then("how").otherwise(pl.lit("files")),
    )
    columns = ("step_id", "turn_id", "time", "session_id", "subagent_id", "change", "basis")
    return pl.concat([made.select(columns), edits.select(columns)])


def _made(steps: pl.LazyFrame, agent_commits: pl.LazyFrame, moments: pl.LazyFrame) -> pl.LazyFrame:
    """With no hash to go by, a call made the first commit after it that no other call printed."""
    free = moments.join(agent_commits, on="change", how="anti")
    printed = agent_commits.select("step_id", "change", made_in="repository")
    rows = with_more(steps, printed, "step_id").with_columns(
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
        rows = with_nearest(rows, found, "moment", keys, within=QUIET_COMMIT)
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
        steps.with_columns(folder=EDITED_FOLDER)
        .pipe(with_more, folders, "folder")
        .pipe(with_more, session, "directory")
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
    rows = with_more(rows, matched, "repository", "path").with_columns(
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
            with_nearest(rows, found, "found_at", keys, within=within)
            .with_columns(pl.coalesce("change", "found"), pl.coalesce("moment", "found_at"))
            .drop("found", "found_at")
        )
    return rows
