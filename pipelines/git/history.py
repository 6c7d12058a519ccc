"""The commits around a run's turns: those in the lake, and what git has that is new."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec
import polars as pl

from ...settings.clock import Window
from ...settings.files import write_file
from ...settings.thresholds.commits import LATE_COMMIT, NEXT_COMMIT
from ...transforms.commits.evidence import EDITED_FOLDER
from ..lake.git_tables import GIT_SCHEMAS
from ..lake.layout import Lake
from .authorship import by_you, lacking_words, only_your_words
from .changes import with_history
from .command import Unreadable
from .folders import Folder, locate, neighbours
from .log import Commit, Log, read_log
from .refs import fingerprint, git_folder
from .stored import (
    FOR_EVER,
    kept_lake,
    known_authors,
    store_rows,
    stored_rows,
    with_synced,
    writing,
)

AT_ONCE = 8
FOLDERS = {name: pl.Boolean if name == "gone" else pl.String for name in Folder._fields}


class History(NamedTuple):
    commits: pl.LazyFrame
    placements: pl.LazyFrame
    folders: pl.LazyFrame  # with the `fault` of each one's repository, if it could not be read


class Cursor(msgspec.Struct):
    refs: str
    since: int  # epoch seconds
    knows_you: bool


class Cursors(msgspec.Struct):
    repositories: dict[str, Cursor] = {}
    months: list[str] = []

    @classmethod
    def load(cls, lake: Lake | None) -> "Cursors":
        """They only save time. If they or a partition are lost, git is asked again."""
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            if lake:
                cursors = msgspec.msgpack.decode(lake.git_cursors.read_bytes(), type=cls)
                if set(cursors.months) <= set(lake.months("commits")):
                    return cursors
        return cls()


def git_history(turns: pl.LazyFrame, nearby_steps: pl.LazyFrame, window: Window) -> History:
    lake = kept_lake()
    cursors = Cursors.load(lake)
    folders, starts = _places(turns, nearby_steps, cursors, window)
    first = min(starts.values(), default=window.until)
    stored = stored_rows(lake, "commits", Window(first, FOR_EVER))
    authors = known_authors(lake)
    for root in lacking_words(stored, starts, nearby_steps, authors):
        cursors.repositories.pop(root, None)
    logs, faults = _read_changed(starts, cursors)
    fresh = _rows(logs, stored, cursors)
    if lake and logs:
        with writing(lake) as free:
            if free:
                store_rows(lake, "commits", only_your_words(fresh, stored, nearby_steps, authors))
                cursors.months = lake.months("commits")
                write_file(lake.git_cursors, msgspec.msgpack.encode(cursors), lake.drafts)
    commits = pl.concat([stored.filter(~pl.col("repository").is_in(list(logs))), fresh])
    fault = pl.col("repository").replace_strict(faults, default=None, return_dtype=pl.String)
    commits = commits.filter(pl.col("time") >= first).with_columns(by_you(authors))
    placements = stored_rows(lake, "placements", window)
    if lake and lake.others():
        commits, placements = with_synced(lake, commits, placements, window)
    return History(
        commits.with_columns(pl.col("subject").fill_null("")).lazy(),
        placements.lazy(),
        folders.with_columns(fault=fault.cast(pl.String)).lazy(),
    )


def _places(
    turns: pl.LazyFrame, steps: pl.LazyFrame, cursors: Cursors, window: Window
) -> tuple[pl.DataFrame, dict[str, datetime]]:
    """Every folder worked or edited in, and from when each repository's commits are needed."""
    edits = steps.filter(pl.col("kind") == "edit")
    seen = (
        pl.concat(
            [
                turns.select("time", "repository", folder="directory"),
                steps.select("time", "repository", folder="directory"),
                edits.select("time", repository=pl.lit(None, pl.String), folder=EDITED_FOLDER),
            ]
        )
        .drop_nulls("folder")
        .group_by("folder")
        .agg(pl.col("repository").max(), pl.col("time").min())
        .collect()
    )
    at_ingest = dict(seen.select("folder", "repository").iter_rows())
    folders, others = locate(at_ingest, ()), set[str]()
    if lost := [each.folder for each in folders if each.gone and not each.repository]:
        others = neighbours(lost) | cursors.repositories.keys()
        known = others.union(filter(None, at_ingest.values()))
        again = {each.folder: each for each in locate(dict.fromkeys(lost), known)}
        folders = [again.get(each.folder, each) for each in folders]
    starts: dict[str, datetime] = {}
    for folder, time in zip(folders, seen["time"], strict=True):
        start = max(window.since, time - LATE_COMMIT) - NEXT_COMMIT
        suspects = others if folder.gone else ()
        for root in [folder.repository] if folder.repository else suspects:
            starts[root] = min(start, starts.get(root, start))
    return pl.DataFrame(folders, FOLDERS, orient="row"), starts


def _read_changed(
    starts: Mapping[str, datetime], cursors: Cursors
) -> tuple[dict[str, Log], dict[str, str]]:
    """The logs of the repositories whose refs moved, and why any could not be read."""
    logs: dict[str, Log] = {}
    faults: dict[str, str] = {}
    with ThreadPoolExecutor(AT_ONCE) as pool:
        asked = {}
        for root, start in starts.items():
            if not (folder := git_folder(root)):
                faults[root] = "repository_gone"
                continue
            refs, since = fingerprint(root, folder), max(0, int(start.timestamp()))
            cursor = cursors.repositories.get(root)
            if not cursor or cursor.refs != refs or cursor.since > since:
                asked[root] = refs, since, pool.submit(read_log, root, folder, since)
        for root, (refs, since, answer) in asked.items():
            try:
                logs[root] = answer.result()
                cursors.repositories[root] = Cursor(refs, since, logs[root].knows_you)
            except Unreadable as error:
                faults[root] = error.reason
    nameless = (root for root, cursor in cursors.repositories.items() if not cursor.knows_you)
    return logs, dict.fromkeys(nameless, "unknown_author") | faults


def _rows(logs: Mapping[str, Log], stored: pl.DataFrame, cursors: Cursors) -> pl.DataFrame:
    """Every commit of the repositories that were read."""
    schema, known = GIT_SCHEMAS["commits"], {root: list[Commit]() for root in logs}
    if not logs:
        return stored.clear()
    times = pl.col("time", "authored_at").cast(pl.Int64)
    for row in stored.filter(pl.col("repository").is_in(list(logs))).with_columns(times).to_dicts():
        known[row["repository"]].append(msgspec.convert(row, Commit))
    rows = [
        (root, *msgspec.structs.astuple(commit))
        for root, log in logs.items()
        for commit in with_history(log.entries, known[root], cursors.repositories[root].since)
    ]
    columns = {name: schema[name] for name in ("repository", *Commit.__struct_fields__)}
    return (
        pl.DataFrame(rows, columns, orient="row")
        .with_columns(
            commit_id=pl.format("{}:{}", "hash", "repository"),
            source=pl.lit("git"),
            directory="repository",
        )
        .select(schema.names())
    )
