"""Make this machine's folder in the target hold its rows, and nothing else."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import msgspec
import polars as pl

from ....settings import clock
from ....settings.outcomes import EVENT
from ....transforms.work.outcomes import DETAIL
from ..layout import FORMAT_VERSION, Lake
from ..others import as_parquet
from ..partitions import read, scan
from .index import INDEX, SYNCED, Entry, Index, digest, partition_name
from .state import Sent, State
from .stores import Store, version_of

TOKENS_KEPT = 50  # a sync client may bring an older index back


def shareable(table: str, rows: pl.DataFrame, machine: str) -> pl.DataFrame:
    """What another machine's reports need of these rows. Rows that arrive go through it too."""
    if table == "events":
        detail = pl.col("detail").str.json_decode(DETAIL).struct.json_encode()
        rows = rows.filter(kind=EVENT).with_columns(detail, actor=pl.lit(None, pl.String))
    if table == "commits":
        return rows.with_columns(
            pl.lit(None, pl.String).alias("worktree"),
            pl.lit(None, pl.String).alias("branch"),
            pl.col("files").list.head(0),
            author=pl.lit(machine),
            yours=pl.lit(True),
        )
    return rows if table == "placements" else rows.with_columns(machine=pl.lit(machine))


def written_by_clone(store: Store, machine: str, state: State) -> bool:
    """Whether a clone of this lake has written the index that stands under this machine's id."""
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeError):
        index = msgspec.json.decode(store.get(machine, INDEX), type=dict[str, object])
        return index.get("token") not in state.tokens
    return False


def publish(lake: Lake, store: Store, machine: str, state: State) -> tuple[int, int]:
    """Returns how many files were sent, and how many withdrawn."""
    versions, entries, sent = store.files(machine), dict[str, Entry](), 0
    for table, month, source in _partitions(lake):
        name = partition_name(table, month)
        last = state.sent.get(name)
        intact = last if last and last.version == versions.get(name, "") else None
        if intact and intact.source == source:
            current = intact
        else:
            rows = shareable(table, _rows(lake, table, month), machine)
            data = as_parquet(rows)
            current = Sent(source, Entry(digest(data), rows.height), "")
            if intact and intact.entry == current.entry:
                current.version = intact.version
            elif rows.height:
                current.version = store.put(machine, name, data)
                sent += 1
        if current != last:
            state.sent[name] = current
            state.save(lake)  # so that a sync that is cut short goes on from here
        if current.entry.rows:
            entries[name] = current.entry
    _write_index(lake, store, machine, state, entries)
    # Drafts and conflict copies too: they may hold rows that have since been forgotten.
    unlisted = versions.keys() - entries.keys() - {INDEX}
    for name in unlisted:
        store.delete(machine, name)
    return sent, len(unlisted)


def _partitions(lake: Lake) -> Iterator[tuple[str, str, str]]:
    """Each with a version that changes when what it publishes may have."""

    def version(table: str, month: str) -> str:
        return version_of(lake.partition(table, month))

    # Which commits are published depends on the placements of every month.
    placements = [version("placements", month) for month in lake.months("placements")]
    placed = digest(repr(placements).encode())
    for table in SYNCED:
        for month in lake.months(table):
            yield table, month, version(table, month) + (placed if table == "commits" else "")


def _rows(lake: Lake, table: str, month: str) -> pl.DataFrame:
    if table != "commits":
        return read(lake, table, [month])
    with ExitStack() as handles:
        placements = scan(lake, "placements", lake.months("placements"), handles)
        changes = placements.select("change").unique().collect().to_series()
    return read(lake, table, [month], pl.col("change").is_in(changes.implode()))


def _write_index(
    lake: Lake, store: Store, machine: str, state: State, entries: dict[str, Entry]
) -> None:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeError):
        standing = msgspec.json.decode(store.get(machine, INDEX), type=Index)
        if standing.files == entries:
            state.published_at = standing.published_at
            return
    index = Index(FORMAT_VERSION, machine, clock.now(), os.urandom(8).hex(), entries)
    state.tokens = [*state.tokens, index.token][-TOKENS_KEPT:]
    state.save(lake)  # first, or after a kill the index would look like a clone's
    store.put(machine, INDEX, msgspec.json.format(msgspec.json.encode(index)) + b"\n")
    state.published_at = index.published_at
