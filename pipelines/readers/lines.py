"""The engine for JSON Lines transcripts: resume, skip, decode, recover."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import msgspec
from stringzilla import Str

from .agent import Position
from .blocks import BLOCK_BYTES, LINE_LIMIT_BYTES, blocks, fingerprint
from .rows import Rows, Step
from .salvage import REFUSED, conform, salvage

T = TypeVar("T")
MOST_WAITING = 200  # results that never come must not grow the cursor


def decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(shape, strict=False)


class LineReader(msgspec.Struct, dict=True):
    """Turns one file's records into rows. Its fields are the state kept with the cursor."""

    kinds: ClassVar[set[str]]  # the record types it reads; others may have any shape
    needles: ClassVar[tuple[bytes, ...]]  # a line with none of these has no bearing on usage
    usage: ClassVar[msgspec.json.Decoder[Any]]
    everything: ClassVar[msgspec.json.Decoder[Any]]

    opened_at: int | None = None  # set by the first record that shows the format to be known
    half_written: bool = False
    waiting: dict[str, list[Step]] = {}  # calls with no result yet
    scopes: dict[int, tuple[Any, ...]] = {}  # theirs, as a scope's number holds for one batch only

    def take(self, line: Any, rows: Rows) -> None:
        raise NotImplementedError

    def in_header(self) -> bool:
        """Whether a line with no needle may still tell where and when the session began."""
        return self.opened_at is None

    def only_first_needle_until(self, line: memoryview) -> bool:
        """Whether no other needle can stand before a block's last line with the first."""
        return False

    @classmethod
    def read(cls, rows: Rows, start: Position) -> Position:
        """Read `rows.path` on from `start`, or from the top if it is no longer that file."""
        plain = not rows.path.endswith(".zst")
        resumes = start.offset and start.fingerprint == fingerprint(rows.path, start.offset)
        reader = cls._restored(start.state, rows) if resumes else cls()
        offset, state = start.offset if resumes else 0, None
        pause_at = offset + rows.most_bytes if plain and rows.most_bytes else None
        for data, size, finished in blocks(rows.path, offset):
            if pause_at and offset >= pause_at:
                rows.paused = True
                break
            if finished:
                offset += size
            else:  # it may be half written: take what is whole, and come back to it next time
                state = reader._saved(rows)
            if data is None:
                rows.oversized += 1
            else:
                reader.feed(data, rows, finished=finished)
        offset = offset if plain else 0
        state = state or reader._saved(rows)
        understood = reader.opened_at is not None or reader.half_written
        return Position(offset, fingerprint(rows.path, offset), state, understood)

    def _saved(self, rows: Rows) -> bytes:
        known = list(rows.scopes) if self.waiting else []
        self.scopes = {step.scope: known[step.scope][1:] for step in self._unanswered()}
        return msgspec.msgpack.encode(self)

    @classmethod
    def _restored(cls, state: bytes, rows: Rows) -> Self:
        reader = msgspec.msgpack.decode(state, type=cls)
        for step in reader._unanswered():
            step.scope = rows.scope(*reader.scopes[step.scope])
        return reader

    def _unanswered(self) -> list[Step]:
        return [step for steps in self.waiting.values() for step in steps]

    def feed(self, data: memoryview, rows: Rows, *, finished: bool) -> None:
        take, decode = self.take, self.shape(rows).decode
        if rows.activity and (records := self._all_at_once(data)):
            for record in records:
                take(record, rows)
            return
        for line in _lines(data) if rows.activity else self._lines_with_needles(data):
            try:
                record = decode(line)
            except REFUSED:
                self.recover(line, rows, finished=finished)
            else:
                take(record, rows)

    def shape(self, rows: Rows) -> msgspec.json.Decoder[Any]:
        return self.everything if rows.activity or rows.on_reply else self.usage

    def recover(self, line: bytes | memoryview, rows: Rows, *, finished: bool = True) -> None:
        before = rows.damaged
        records, damaged, tail = salvage(line, finished=finished)
        self.half_written = not finished and tail.startswith("{")
        damaged |= bool(tail) and not self.half_written
        for record in records:
            kind = record.get("type")
            mended, lost = conform(record, self.shape(rows))
            damaged |= lost and (not isinstance(kind, str) or kind in self.kinds)
            if mended is not None:
                self.take(mended, rows)
        if damaged and rows.activity:  # a tool call that is past mending must not cost the turn
            with suppress(*REFUSED):
                self.take(self.usage.decode(line), rows)
        rows.damaged = before + (damaged or rows.damaged > before)

    def _all_at_once(self, data: memoryview) -> list[Any] | None:
        if len(data) > BLOCK_BYTES:
            return None  # one line, which may hold any number of records
        try:
            records = self.everything.decode_lines(data)
        except REFUSED:
            return None
        # msgspec would join a record that spans lines, which a search for needles cannot.
        return records if len(records) >= Str(data).count(b"\n") else None

    def _lines_with_needles(self, data: memoryview) -> Iterator[memoryview]:
        text, done = Str(data), 0
        find, rfind = text.find, text.rfind
        while self.in_header() and done < len(data):
            start, done = done, find(b"\n", done) + 1 or len(data)
            yield data[start:done]
        lines: dict[int, memoryview] = {}
        for needle in (needles := self.needles):
            end = done
            while (hit := find(needle, end)) >= 0:
                start = rfind(b"\n", 0, hit) + 1
                end = find(b"\n", hit) + 1 or len(data)
                lines[start] = data[start:end]
            if needle is needles[0] and lines and self.only_first_needle_until(lines[max(lines)]):
                done = end
        yield from map(lines.__getitem__, sorted(lines)) if needles[1:] else lines.values()

    def expect(self, call_id: str, steps: list[Step]) -> None:
        self.waiting[call_id] = steps
        if len(self.waiting) > MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]

    def answered(self, call_id: str | None, rows: Rows) -> list[Step]:
        """The steps of a call whose result has come, perhaps a refresh after the call."""
        steps = self.waiting.pop(call_id or "", [])
        for step in steps:
            rows.steps[step.id] = step
        return steps


def _lines(data: memoryview) -> Iterator[memoryview]:
    text, end = Str(data), 0
    while end < len(data):
        start, end = end, text.find(b"\n", end) + 1 or len(data)
        yield data[start:end]


def decode_document(data: bytes, shape: msgspec.json.Decoder[T], rows: Rows) -> T | None:
    """One JSON object from a file or a database column, or None if it is past mending."""
    try:
        return shape.decode(data)
    except REFUSED:
        records, skipped, tail = salvage(data)
    document, lost = conform(records[0], shape) if records and not skipped else (None, True)
    rows.damaged += lost or bool(tail)
    return document


def read_document(path: Path, shape: msgspec.json.Decoder[T], rows: Rows) -> T | None:
    if path.stat().st_size > LINE_LIMIT_BYTES:
        rows.oversized += 1
        return None
    return decode_document(path.read_bytes(), shape, rows)


def file_stem(path: str | Path) -> str:
    return os.path.basename(path).partition(".")[0].encode(errors="replace").decode()
