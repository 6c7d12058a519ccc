"""Bring the agents' new bytes into the lake."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from ..accounts import accounts_of
from ..discovery import Fault, File
from ..extract import Batch, Job, Wanted, file_id
from ..readers.agent import Position
from ..readers.registry import SOURCES
from ..readers.rows import TABLES, USAGE_TABLES
from .cursors import Cursors
from .layout import Lake, Manifest

if TYPE_CHECKING:
    from ..frames import Extract

ROUND_BATCHES = 12  # stored before more are gathered, so memory does not grow with the history


class Intake:
    """One pass over the files that have something new. Polars loads only once rows arrive."""

    def __init__(
        self, lake: Lake, manifest: Manifest, cursors: Cursors, files: list[File], *, activity: bool
    ) -> None:
        self.lake, self.manifest, self.cursors = lake, manifest, cursors
        self.wanted = Wanted(activity, manifest.key)
        self.starts = self.cursors.due(files, activity=activity)
        due = sorted(self.starts, key=lambda file: file.changed_ns)  # a round meets few months
        self.jobs = list(map(Job, due, accounts_of(due), map(self.starts.__getitem__, due)))
        self.unreadable: list[Fault] = []
        self.gained: Counter[str] = Counter()

    def rounds(self, batches: Iterator[Batch], *, storing: bool = True) -> Iterator["Extract"]:
        from ..frames import gather

        tables = TABLES if self.wanted.activity else USAGE_TABLES
        for first in batches:
            some = chain([first], islice(batches, ROUND_BATCHES - 1 if storing else None))
            extract = gather(some, tables, self.manifest.machine)
            self.unreadable += [fault for fault in extract.faults if fault.kind == "unreadable"]
            yield extract

    def store(self, extract: "Extract") -> None:
        """Rows first and cursors last: after a kill, rows are read again and add nothing."""
        import polars as pl

        from .forgetting import unwanted
        from .partitions import upsert

        superseded = None
        if again := list(self._read_again(file for file, _ in extract.positions)):
            versions = {source.source: source.version for source in SOURCES.values()}
            current = pl.col("source").replace_strict(versions, default=0)
            superseded = pl.col("file_id").is_in(again) & (pl.col("reader_version") < current)
        for table, rows in extract.tables.items():
            kept = rows.filter(~unwanted(table, self.manifest)).collect()
            self.gained[table] += upsert(self.lake, table, kept, superseded)
        faults: dict[str, list[Fault]] = defaultdict(list)
        for fault in extract.faults:
            faults[fault.path].append(fault)
        for file, end in extract.positions:
            start, activity = self.starts[file], self.wanted.activity
            self.cursors.advance(file, start, end, faults[file.path], activity=activity)
        if extract.positions:
            self.cursors.save(self.lake)

    def _read_again(self, files: Iterable[File]) -> Iterator[str]:
        """Files whose rows from an older reader can go, because all of them are read anew."""
        for file in files:
            if self.starts[file] == Position() and self.cursors.intact(file):
                yield file_id(file.path)
