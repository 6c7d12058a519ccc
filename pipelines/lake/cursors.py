"""How far each file has been read. Saved after the rows, so a cursor is never ahead of them."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec

from ...settings import clock, periods
from ...settings.config import load_config
from ...settings.errors import UsageError
from ...settings.files import write_file
from ..discovery import Fault, FaultKind, File
from ..readers.agent import Position
from ..readers.blocks import fingerprint
from ..readers.registry import SOURCES
from ..readers.rows import TABLES, millis
from .layout import Lake

DELETING, KEPT_BY_AGENTS = ("claude-code", "gemini-cli"), timedelta(days=30)


class Cursor(msgspec.Struct, array_like=True, gc=False):
    size: int
    changed_ns: int
    version: int  # of the reader
    usage: Position
    activity: Position | None = None  # where the other tables stopped, if they are behind
    faults: dict[FaultKind, int] = {}
    glimpsed: dict[FaultKind, int] = {}  # by reads of usage alone, until a full read counts them
    rewritten: bool = False  # the lake may hold rows that the file no longer does


class Cursors(msgspec.Struct):
    files: dict[bytes, Cursor] = {}  # by path, which need not be UTF-8
    partitions: list[tuple[str, str]] = []
    complete_at: int | None = None  # when every table last held every file
    lost: bool = False  # rows were stored under cursors that are gone, so no file's past is known
    retention: str = ""
    unread: tuple[int, int] | None = None  # the last span whose transcripts may have gone unread

    @classmethod
    def load(cls, lake: Lake) -> "Cursors":
        """Cursors only save time. If they or a partition are lost, every file is read again."""
        try:
            cursors = msgspec.msgpack.decode((lake.state / "cursors").read_bytes(), type=cls)
        except (OSError, ValueError, msgspec.DecodeError):
            cursors = cls(lost=bool(lake.months("turns")))
        retention = repr(load_config().retention)  # a longer one lets rows back in
        whole = all(lake.partition(*each).exists() for each in cursors.partitions)
        if not whole or cursors.retention != retention:
            for cursor in cursors.files.values():
                cursor.version = 0
        cursors.retention = retention
        return cursors

    def save(self, lake: Lake) -> None:
        self.partitions = [(table, month) for table in TABLES for month in lake.months(table)]
        write_file(lake.state / "cursors", msgspec.msgpack.encode(self), lake.drafts)

    def gap(self, files: Iterable[File]) -> tuple[int, int] | None:
        """Since the last full refresh an agent may have deleted work, unless some of it is left."""
        start, end = self.complete_at, millis(clock.now() - KEPT_BY_AGENTS)
        if start is None or start >= end:
            return self.unread
        changes = [file.changed_ns // 10**6 for file in files if file.harness in DELETING]
        deleted = changes and min(changes) >= end
        return (start, end) if deleted else self.unread

    def overdue(self) -> bool:
        """Whether today has had no full refresh, which also applies `retention` and runs jobs."""
        if self.complete_at is None:
            return bool(self.files)
        return not is_today(datetime.fromtimestamp(self.complete_at / 1000, UTC))

    def of(self, file: File) -> Cursor | None:
        return self.files.get(key_of(file))

    def due(self, files: Iterable[File], *, activity: bool) -> dict[File, Position]:
        """The files with something new for the tables wanted, and where to start in each."""
        starts: dict[File, Position] = {}
        for file in files:
            cursor = self.of(file)
            if cursor is None or _starts_over(cursor, file):
                starts[file] = Position()
            elif activity and cursor.activity is not None:
                starts[file] = cursor.activity
            elif (cursor.size, cursor.changed_ns) != (file.size, file.changed_ns):
                starts[file] = cursor.usage
        return starts

    def intact(self, file: File) -> bool:
        """Whether the file still holds every row that was ever read from it."""
        cursor = self.of(file)
        return cursor is not None and not cursor.rewritten and _only_grew(cursor, file)

    def advance(
        self, file: File, start: Position, end: Position, faults: list[Fault], *, activity: bool
    ) -> None:
        cursor = Cursor(file.size, file.changed_ns, SOURCES[file.harness].version, end)
        old = self.of(file)
        resumed = old if start != Position() else None
        grew = old is not None and _only_grew(old, file)
        went_on = resumed if grew else None
        cursor.rewritten = (old.rewritten or not grew) if old else self.lost
        cursor.faults = dict(went_on.faults) if went_on else {}
        if not activity:
            cursor.activity = (resumed.activity or resumed.usage) if resumed else Position()
            cursor.glimpsed = dict(went_on.glimpsed) if went_on else {}
        counts = cursor.faults if activity else cursor.glimpsed
        for fault in faults:
            counts[fault.kind] = counts.get(fault.kind, 0) + fault.times
        self.files[key_of(file)] = cursor

    def faults(self, files: Iterable[File]) -> list[Fault]:
        return [
            Fault(kind, file.path, times)
            for file in files
            if (cursor := self.of(file))
            for kind, times in (*cursor.faults.items(), *cursor.glimpsed.items())
        ]


def key_of(file: File) -> bytes:
    return file.path.encode(errors="surrogateescape")


def is_today(moment: datetime) -> bool:
    zone = UTC
    with suppress(UsageError):  # a report given `--tz` must work where the system names no zone
        zone = periods.zone()
    return moment.astimezone(zone).date() == clock.now().astimezone(zone).date()


def _starts_over(cursor: Cursor, file: File) -> bool:
    edited_in_place = cursor.size == file.size and cursor.changed_ns != file.changed_ns
    better_reader = cursor.version != SOURCES[file.harness].version
    return better_reader or (edited_in_place and cursor.usage.offset > 0)


def _only_grew(cursor: Cursor, file: File) -> bool:
    if cursor.size == file.size:
        return cursor.changed_ns == file.changed_ns
    offset, checksum = cursor.usage.offset, cursor.usage.fingerprint
    with suppress(OSError):
        return 0 < offset <= file.size and fingerprint(file.path, offset) == checksum
    return False
