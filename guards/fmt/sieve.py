"""Cuts a byte stream into scrubbed lines, runs the steps over them, and joins what is left."""

from __future__ import annotations

import re
from itertools import groupby

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .steps import Step

# A longer line meets no pattern and is not held, which bounds both time and memory.
LONGEST_LINE = 4096
SLICE = 1 << 16

ESCAPES = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[78=>])"
)
# The first line of JSON, XML, a patch or a binary file.
DATA = re.compile(rb'\{\s*(?:"|$)|\[\s*(?:[{"]|$)|diff --git |<\?xml|\x89PNG|%PDF|.*\0')


class Sieve:
    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._tail = b""  # the line that has not ended yet
        self._in_long_line = False
        self._is_data: bool | None = None

    @property
    def dropped(self) -> int:
        return sum(step.dropped for step in self._steps)

    def feed(self, chunk: bytes) -> bytes:
        return b"".join(self._take(chunk[at : at + SLICE]) for at in range(0, len(chunk), SLICE))

    def finish(self, *, counts: bool) -> bytes:
        tail, self._tail = self._tail, b""
        if self._opens_data(tail):
            return tail
        text = self._lines(tail.splitlines()) + self._sift([], last=True)
        summary = b"".join(step.summary() for step in self._steps if counts)
        if self._in_long_line:
            return b"\n" + summary if summary else b""
        if tail.endswith(b"\r") or not tail or summary:
            return text + summary
        return text.removesuffix(b"\n")

    def _take(self, chunk: bytes) -> bytes:
        text, self._tail = self._tail + chunk, b""
        # A return ends a line too, so that each redraw of a progress bar is judged alone.
        # One at the very end waits, as a newline may follow it.
        end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        unended = len(text) - end - text.endswith(b"\r")
        if (end or unended > LONGEST_LINE) and self._opens_data(text):
            return text
        out = self._lines(text[:end].splitlines())
        if self._in_long_line or unended > LONGEST_LINE:
            out += self._interrupt() + text[end : end + unended]
            self._in_long_line = True
            end += unended
        self._tail = text[end:]
        return out

    def _opens_data(self, text: bytes) -> bool:
        if self._is_data is None:
            first = text[:LONGEST_LINE].splitlines()[:1]
            self._is_data = any(map(DATA.match, first))
        return self._is_data

    def _lines(self, lines: list[bytes]) -> bytes:
        if not lines:
            return b""
        if self._in_long_line:
            self._in_long_line = False
            return lines[0] + b"\n" + self._lines(lines[1:])
        if max(map(len, lines)) <= LONGEST_LINE:
            return self._sift(lines)
        return b"".join(
            self._interrupt() + _joined(list(group)) if is_long else self._sift(list(group))
            for is_long, group in groupby(lines, lambda line: len(line) > LONGEST_LINE)
        )

    def _interrupt(self) -> bytes:
        """What the steps hold back, which goes out before a line that they do not see."""
        return self._sift([], last=True)

    def _sift(self, lines: list[bytes], *, last: bool = False) -> bytes:
        if b"\x1b" in (text := b"\n".join(lines)):
            lines = ESCAPES.sub(b"", text).split(b"\n")
        lines = list(map(bytes.rstrip, lines))
        for step in self._steps:
            lines = step.sift(lines) if lines else lines
            if last:
                lines += step.release()
        return _joined(lines)


def _joined(lines: list[bytes]) -> bytes:
    return b"\n".join([*lines, b""])
