"""Make this machine's folder in the target hold its rows, and nothing else."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import msgspec
import polars as pl

from ....settings import clock
from ....settings.outcomes import EVENT
from ....transforms.work.outcomes import DETAIL
from ..layout import FORMAT_VERSION, Lake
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
    there, entries, sent = store.files(machine), dict[str, Entry](), 0
    for table, month, source in _partitions(lake):
        name = partition_name(table, month)
        last = state.sent.get(name)
        intact = last if last and last.version == there.get(name, "") else None
        if intact and intact.source == source:
            now = intact
        else:
            rows = shareable(table, _rows(lake, table, month), machine)
            rows.write_parquet(encoded := io.BytesIO())
            now = Sent(source, Entry(digest(encoded.getvalue()), rows.height), "")
            if intact and intact.entry == now.entry:
                now.version = intact.version
            elif rows.height:
                now.version = store.put(machine, name, encoded.getvalue())
                sent += 1
        if now != last:
            state.sent[name] = now
            state.save(lake)  # so that a sync that is cut short goes on from here
        if now.entry.rows:
            entries[name] = now.entry
    _write_index(lake, store, machine, state, entries)
    # Drafts and conflict copies too: they may hold rows that have since been forgotten.
    for name in (extra := there.keys() - entries.keys() - {INDEX}):
        store.delete(machine, name)
    return sent, len(extra)


def _partitions(lake: Lake) -> Iterator[tuple[str, str, str]]:
    """Each with a version that changes when what it publishes may have."""

    def version(table: str, month: str) -> str:
        return version_of(lake.partition(table, month))

    placed = digest(repr([version("placements", m) for m in lake.months("placements")]).encode())
    for table in SYNCED:
        for month in lake.months(table):
            yield table, month, version(table, month) + placed * (table == "commits")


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
