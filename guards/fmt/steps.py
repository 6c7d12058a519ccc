"""The operations that formatters are made of. Each keeps a line whole or drops it whole.

A step gets thousands of lines at once and works on them with `map` and `compress`, so that the
loop over lines runs in C. What it must know of earlier lines it carries from call to call.
"""

from __future__ import annotations

import re
from itertools import compress, count, pairwise
from operator import eq, not_, or_

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Test = Callable[[bytes], object]

# These words make any command's line critical, unless they are part of a name such as
# `test_error`, `--fail-fast` or `errors.py`, or are counted as none.
ERRORS = (
    *(b"error", b"err!", b"fail", b"fatal", b"panic", b"exception", b"traceback", b"denied"),
    *(b"conflict", b"cannot", b"could not", b"timed out"),
)
ALARMS = (*ERRORS, b"warn", b"deprecat", b"vulnerab")
ALARM = re.compile(
    rb"(?:(?<![\w/.-])(?<! 0 )(?:%s)|[a-z](?:error|exception|warning)(?=:))"
    rb"(?:s|ed|ing|ings|ure|ures|ked|ion|le|ility|ilities)?(?![\w/-]|\.\w|[:=] ?0(?:,|$| +\w+=))"
    % b"|".join(ALARMS)
)
# In a diff or a list of values, a line that repeats is a fact.
MEANT_TWICE = re.compile(rb"\s*[-+] |[-+]|.*,$")


class Guard:
    """Knows the critical lines: those with an alarming word, and a formatter's own."""

    def __init__(self, critical: Test | None, words: tuple[bytes, ...] = ALARMS) -> None:
        self._words = words
        self._critical = critical

    def among(self, lines: set[bytes]) -> set[bytes]:
        found = set(filter(self._critical, lines)) if self._critical else set[bytes]()
        # The pattern is slow, so it sees only lines in which a plain search finds a word.
        text = b"\n".join([*lines - found, b""])
        lowered = text.lower()
        for word in self._words:
            end = 0
            while (at := lowered.find(word, end)) >= 0:
                start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
                if ALARM.search(lowered[start:end]):
                    found.add(text[start:end])
        return found


class Step:
    def __init__(self, guard: Guard) -> None:
        self.dropped = 0
        self._guard = guard

    def sift(self, lines: list[bytes]) -> list[bytes]:
        """The lines that stay. No step can drop a critical one."""
        noise = list(self.noise(lines))
        if not (doomed := set(compress(lines, noise))):
            return lines
        stays = map(not_, noise)
        if critical := self._guard.among(doomed):
            stays = map(or_, stays, map(critical.__contains__, lines))
        kept = list(compress(lines, stays))
        self.dropped += len(lines) - len(kept)
        return kept

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        """For each line, whether this step would drop it."""
        raise NotImplementedError

    def release(self) -> list[bytes]:
        """Forgets the lines so far, and gives back any that it was holding."""
        return []

    def summary(self) -> bytes:
        return b""


class Repeats(Step):
    """Drops a line that equals the one before it."""

    _previous: bytes | None = None

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        marks = list(map(eq, lines, [self._previous, *lines]))
        self._previous = lines[-1]
        if meant := set(filter(MEANT_TWICE.match, set(compress(lines, marks)))):
            return [mark and line not in meant for line, mark in zip(lines, marks, strict=True)]
        return marks

    def release(self) -> list[bytes]:
        self._previous = None
        return []


class Gaps(Step):
    """Drops the blank lines that other steps leave at the start or side by side."""

    _after_text = False

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        filled = [self._after_text, *map(bool, lines)]
        self._after_text = filled[-1]
        return map(not_, map(or_, filled, filled[1:]))

    def release(self) -> list[bytes]:
        self._after_text = True
        return []


class Drop(Step):
    """Drops each line that passes a test."""

    def __init__(self, guard: Guard, test: Test) -> None:
        super().__init__(guard)
        self._test = test

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        return map(self._test, lines)


class Count(Drop):
    """Drops lines, and says at the end how many there were if that is shorter."""

    _saved = 0

    def __init__(self, guard: Guard, test: Test, label: bytes) -> None:
        super().__init__(guard, test)
        self._label = label

    def sift(self, lines: list[bytes]) -> list[bytes]:
        kept = super().sift(lines)
        if len(kept) < len(lines):
            self._saved += sum(map(len, lines)) - sum(map(len, kept))
        return kept

    def summary(self) -> bytes:
        line = b"[%s: %d]\n" % (self._label, self.dropped)
        return line if len(line) < self._saved else b""


class Block(Drop):
    """Drops an opening line and the run of lines under it that pass a second test."""

    _inside = False

    def __init__(self, guard: Guard, test: Test, under: Test) -> None:
        super().__init__(guard, test)
        self._under = under

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        marks = list(map(self._test, lines))
        starts = list(compress(count(1), marks))
        for at in [0, *starts] if self._inside else starts:
            while at < len(lines) and not marks[at] and self._under(lines[at]):
                marks[at] = True
                at += 1
        self._inside = bool(marks[-1])
        return marks

    def release(self) -> list[bytes]:
        self._inside = False
        return []


class Headings(Drop):
    """Drops a heading with nothing left under it. Runs after `Gaps`, so it holds two lines."""

    def __init__(self, guard: Guard, test: Test) -> None:
        super().__init__(guard, test)
        self._held: list[bytes] = []

    def sift(self, lines: list[bytes]) -> list[bytes]:
        lines = super().sift(self.release() + lines)
        last = len(lines) - (1 if lines[-1] else 2)
        if last >= 0 and self._test(lines[last]):
            lines, self._held = lines[:last], lines[last:]
        return lines

    def noise(self, lines: list[bytes]) -> Iterable[object]:
        marks = [False] * len(lines)
        starts = list(compress(count(), map(self._test, lines)))
        critical = self._guard.among({lines[at] for at in starts})
        for at, following in pairwise(starts):
            if not (any(lines[at + 1 : following]) or lines[at] in critical):
                marks[at:following] = [True] * (following - at)
        return marks

    def release(self) -> list[bytes]:
        held, self._held = self._held, []
        return held
