"""The commits around a run's turns: those in the lake, and what git has that is new."""

from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import polars as pl

from ...settings.clock import Window
from ...settings.config import load_config
from ...settings.files import write_file
from ...settings.thresholds.commits import LATE_COMMIT, NEXT_COMMIT, SYNCED_COMMIT
from ...transforms.commits.placing import EDITED_FOLDER, agent_commits, own_commits
from ..lake.forgetting import unwanted
from ..lake.git_tables import GIT_SCHEMAS
from ..lake.layout import Lake, configured_lake
from ..lake.others import of_others
from ..lake.partitions import months_in, read, scan, upsert
from .changes import with_history
from .command import Unreadable
from .folders import Folder, locate, neighbours
from .log import Commit, Log, read_log
from .refs import fingerprint, git_folder

if TYPE_CHECKING:
    from ..runner import Run

AT_ONCE = 8
FOR_EVER = datetime.max.replace(tzinfo=UTC)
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
    lake = _lake()
    cursors = Cursors.load(lake)
    folders, starts = _places(turns, nearby_steps, cursors, window)
    first = min(starts.values(), default=window.until)
    stored = _stored(lake, "commits", Window(first, FOR_EVER))
    authors = _known_authors(lake)
    for root in _lacking_words(stored, starts, nearby_steps, authors):
        cursors.repositories.pop(root, None)
    logs, faults = _read_changed(starts, cursors)
    fresh = _rows(logs, stored, cursors)
    if lake and logs:
        with _writing(lake) as free:
            if free:
                _store(lake, "commits", _only_your_words(fresh, stored, nearby_steps, authors))
                cursors.months = lake.months("commits")
                write_file(lake.git_cursors, msgspec.msgpack.encode(cursors), lake.drafts)
    commits = pl.concat([stored.filter(~pl.col("repository").is_in(list(logs))), fresh])
    yours = pl.col("yours") | pl.col("author").is_in(authors.implode())
    fault = pl.col("repository").replace_strict(faults, default=None, return_dtype=pl.String)
    commits = commits.filter(pl.col("time") >= first).with_columns(yours)
    placements = _stored(lake, "placements", window)
    if lake and lake.others():
        commits, placements = _with_others(lake, commits, placements, window)
    return History(
        commits.with_columns(pl.col("subject").fill_null("")).lazy(),
        placements.lazy(),
        folders.with_columns(fault=fault.cast(pl.String)).lazy(),
    )


def _with_others(
    lake: Lake, commits: pl.DataFrame, placements: pl.DataFrame, window: Window
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Other machines place their own turns. A commit that two machines have is one commit."""
    placed = of_others(lake, "placements", window)
    since = placed.select(pl.min("time")).item() or window.until
    theirs = of_others(lake, "commits", Window(since - NEXT_COMMIT, FOR_EVER))
    theirs = theirs.filter(pl.col("change").is_in(placed["change"].implode()))
    first_named = pl.concat([commits, theirs]).unique("hash", keep="first")
    names = theirs.join(first_named.select("hash", named="change"), on="hash")
    names = names.filter(pl.col("change") != pl.col("named")).sort("named")
    names = names.unique("change", keep="first")
    renamed = pl.col("change").replace(names["change"], names["named"])
    new = theirs.join(commits, on="hash", how="anti", maintain_order="left")
    new = new.unique("hash", keep="first").with_columns(renamed, source=pl.lit(SYNCED_COMMIT))
    placements = pl.concat([placements, placed.with_columns(renamed)])
    return pl.concat([commits, new]), placements.unique("placement_id", keep="first")


def keep_placements(run: "Run") -> None:
    """Store what is new or better. The run must reach far enough ahead to see the evidence."""
    if not (lake := _lake()):
        return
    known = run["placements"].select("change", "basis", turn_id="placement_id")
    placed = (
        run["turn_commits"]
        .join(known, on=["turn_id", "change", "basis"], how="anti")
        .join(run["turns"].select("turn_id", "time", "source", "directory"), on="turn_id")
        .rename({"turn_id": "placement_id"})
        .select(GIT_SCHEMAS["placements"].names())
    )
    authors = run["agent_commits"].filter("vouches").select("hash")
    vouched = run["commits"].filter(~pl.col("yours")).join(authors, on="hash", how="semi")
    placed, vouched = pl.collect_all([placed, vouched.with_columns(yours=True)])
    if len(placed) or len(vouched):
        with _writing(lake) as free:
            if free:
                _store(lake, "commits", vouched)
                _store(lake, "placements", placed)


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


def _own(commits: pl.DataFrame, steps: pl.LazyFrame, authors: pl.Series) -> pl.Expr:
    """Whether a row of these commits is yours, or a version of one that is."""
    yours = pl.col("yours") | pl.col("author").is_in(authors.implode())
    rows = commits.with_columns(yours).lazy()
    changes = own_commits(rows, agent_commits(steps, rows)).select("change").collect()
    return yours | pl.col("change").is_in(changes.to_series().implode())


def _only_your_words(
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


def _lacking_words(
    stored: pl.DataFrame, starts: Mapping[str, datetime], steps: pl.LazyFrame, authors: pl.Series
) -> list[str]:
    """Repositories to read again, as a commit that was stored as another's has proved yours."""
    bare = stored.filter("reachable", pl.col("subject").is_null())
    if bare.is_empty():
        return []
    latest = bare.filter(_own(stored, steps, authors)).group_by("repository").agg(pl.max("time"))
    return [root for root, time in latest.iter_rows() if root in starts and time >= starts[root]]


def _lake() -> Lake | None:
    """None with storage off, and in the demo, which has no lake."""
    lake = configured_lake()
    return lake if load_config().storage.enabled and lake.manifest() else None


def _stored(lake: Lake | None, table: str, window: Window) -> pl.DataFrame:
    if not lake:
        return pl.DataFrame(schema=GIT_SCHEMAS[table])
    return read(lake, table, months_in(lake, table, window))


def _known_authors(lake: Lake | None) -> pl.Series:
    """An address that was yours once, in any repository, is yours."""
    if not lake:
        return pl.Series(dtype=pl.String)
    with ExitStack() as handles:
        commits = scan(lake, "commits", lake.months("commits"), handles)
        return commits.filter("yours").select("author").unique().collect().to_series()


@contextmanager
def _writing(lake: Lake) -> Generator[bool]:
    """A busy lake or a full disk only puts the storing off: the answer is already in memory."""
    with ExitStack() as held, suppress(OSError):
        try:
            free = held.enter_context(lake.lock(wait=False))
        except OSError:
            free = False
        yield free


def _store(lake: Lake, table: str, rows: pl.DataFrame) -> None:
    upsert(lake, table, rows.filter(~unwanted(table, lake.begin())), None)
