"""The engine for JSON Lines transcripts: resume, skip, decode, recover."""

import os
from collections.abc import Iterator
from typing import Any, ClassVar, Self, TypeVar

import msgspec
from stringzilla import Str

from .agent import Position
from .blocks import blocks, fingerprint
from .rows import Rows, Step
from .salvage import clean_json, salvage

T = TypeVar("T")
REFUSED = (msgspec.DecodeError, UnicodeError, RecursionError)
MOST_WAITING = 200  # results that never come must not grow the cursor


def decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(shape, strict=False)


class LineReader(msgspec.Struct, dict=True):
    """Turns one file's records into rows. Its fields are the state kept with the cursor."""

    kinds: ClassVar[set[str]]  # the record types it reads; others may have any shape
    needles: ClassVar[tuple[bytes, ...]]  # a line with none of these has no bearing on usage
    usage: ClassVar[msgspec.json.Decoder[Any]]
    everything: ClassVar[msgspec.json.Decoder[Any]]

    opened_at: int | None = None
    waiting: dict[str, list[Step]] = {}  # calls with no result yet

    def take(self, line: Any, rows: Rows) -> None:
        raise NotImplementedError

    @classmethod
    def read(cls, rows: Rows, start: Position) -> Position:
        """Read `rows.path` on from `start`, or from the top if it is no longer that file."""
        plain = not rows.path.endswith(".zst")
        resumes = start.offset and start.fingerprint == fingerprint(rows.path, start.offset)
        reader: Self = msgspec.msgpack.decode(start.state, type=cls) if resumes else cls()
        offset, state = start.offset if resumes else 0, None
        for data, size, finished in blocks(rows.path, offset):
            damaged = rows.damaged
            if finished:
                offset += size
            else:  # it may be half written: take what is whole, and come back to it next time
                state = msgspec.msgpack.encode(reader)
            if data is None:
                rows.oversized += 1
            else:
                reader.feed(data, rows)
            if not finished:
                rows.damaged = damaged
        offset = offset if plain else 0
        state = state or msgspec.msgpack.encode(reader)
        return Position(offset, fingerprint(rows.path, offset), state, reader.opened_at is not None)

    def feed(self, data: memoryview, rows: Rows) -> None:
        take = self.take
        if not rows.activity:
            decode, lines = self.usage.decode, self._lines_with_needles(data)
        else:
            try:
                records = self.everything.decode_lines(data)
            except REFUSED:
                decode, lines = self.everything.decode, _lines(data)
            else:
                for record in records:
                    take(record, rows)
                return
        for line in lines:
            try:
                record = decode(line)
            except REFUSED:
                self.recover(line, rows)
            else:
                take(record, rows)

    def feed_one(self, line: msgspec.Raw, rows: Rows) -> None:
        try:
            record = (self.everything if rows.activity else self.usage).decode(line)
        except REFUSED:
            self.recover(bytes(line), rows)
        else:
            self.take(record, rows)

    def recover(self, line: bytes | memoryview, rows: Rows) -> None:
        records, damaged = salvage(line)
        for record in records:
            damaged |= not self.take_salvaged(record, rows)
        rows.damaged += damaged

    def take_salvaged(self, record: dict[str, Any], rows: Rows) -> bool:
        # An odd tool call must not cost the turn, so the narrow shape gets a try as well.
        for shape in (self.everything, self.usage) if rows.activity else (self.usage,):
            try:
                line = shape.decode(clean_json(record))
            except REFUSED:
                continue
            self.take(line, rows)
            return True
        return str(record.get("type")) not in self.kinds

    def _lines_with_needles(self, data: memoryview) -> Iterator[memoryview]:
        text, done = Str(data), 0
        find, rfind = text.find, text.rfind
        while self.opened_at is None and done < len(data):  # the header may hold no needle
            start, done = done, find(b"\n", done) + 1 or len(data)
            yield data[start:done]
        spans: list[tuple[int, int]] = []
        for needle in self.needles:
            end = done
            while (hit := find(needle, end)) >= 0:
                end = find(b"\n", hit) + 1 or len(data)
                spans.append((rfind(b"\n", 0, hit) + 1, end))
        spans.sort()
        for start, end in spans:
            if end > done:
                done = end
                yield data[start:end]

    def expect(self, call_id: str, steps: list[Step]) -> None:
        self.waiting[call_id] = steps
        if len(self.waiting) > MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]

    def answered(self, call_id: str | None, scope: int, rows: Rows) -> list[Step]:
        """The steps of a call whose result has come, perhaps a refresh after the call."""
        steps = self.waiting.pop(call_id or "", [])
        for step in steps:
            if step.id not in rows.steps:
                step.scope = scope
            rows.steps[step.id] = step
        return steps


def _lines(data: memoryview) -> Iterator[memoryview]:
    text, end = Str(data), 0
    while end < len(data):
        start, end = end, text.find(b"\n", end) + 1 or len(data)
        yield data[start:end]


def decode_document(data: bytes, shape: msgspec.json.Decoder[T], rows: Rows) -> T | None:
    """One JSON value from a file or a database column, or None if it is damaged."""
    try:
        return shape.decode(data)
    except REFUSED:
        records, damaged = salvage(data)
    try:
        if records and not damaged:
            return shape.decode(clean_json(records[0]))
    except REFUSED:
        pass
    rows.damaged += 1
    return None


def file_stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0].encode(errors="replace").decode()
