"""Turns a formatter's rules, from its file or from the config, into steps.

A file has one rule a line: an operation, spaces, and a pattern. docs/formatters.md has the rest.
"""

from __future__ import annotations

import os
import re

from .steps import ERRORS, Block, Count, Drop, Gaps, Guard, Headings, Repeats, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from .filtering import Formatter
    from .steps import Test

FOLDER = os.path.join(os.path.dirname(__file__), "formatters")


def steps_for(formatter: Formatter | None, levels: Sequence[str]) -> list[Step]:
    """The steps of these levels. Each level works on what the one before it left."""
    if formatter is None:
        return [Repeats(Guard(None))]
    if formatter.custom is not None:
        return _custom_steps(formatter.custom, levels)
    return _built_in_steps(list(dict.fromkeys(read_rules(formatter.name))), levels)


def read_rules(name: str) -> Iterator[tuple[str, bytes, bytes]]:
    """Level, operation and pattern of each rule, those of the files it uses included."""
    with open(os.path.join(FOLDER, f"{name}.txt"), "rb") as file:
        lines = file.read().splitlines()
    level = ""
    for line in lines:
        if line.startswith(b"["):
            level = line.strip(b"[]").decode()
        elif line and not line.startswith(b"#"):
            operation, pattern = line.split(None, 1)
            if operation == b"use":
                yield from read_rules(pattern.decode())
            else:
                yield level, operation, pattern


def _built_in_steps(rules: list[tuple[str, bytes, bytes]], levels: Sequence[str]) -> list[Step]:
    def patterns(operation: bytes, *wanted: str) -> list[bytes]:
        return [text for level, kind, text in rules if kind == operation and level in wanted]

    critical = patterns(b"critical", "")
    guard = Guard(re.compile(rb"\s*+(?:%s)" % b"|".join(critical)).match if critical else None)
    steps: list[Step] = [Repeats(guard)]
    for level in levels:
        for rule in patterns(b"block", level):
            opening, under = rule.split(b" => ")
            steps.append(Block(guard, _whole(opening), _whole(under)))
        if noise := patterns(b"drop", level):
            steps.append(Drop(guard, _whole(*noise)))
        for rule in patterns(b"count", level):
            pattern, label = rule.split(b" => ")
            steps.append(Count(guard, _whole(pattern), label))
    if len(steps) > 1:
        steps.append(Gaps(guard))
    if headings := patterns(b"heading", *levels):
        steps.append(Headings(guard, _whole(*headings)))
    return steps


def _whole(*patterns: bytes) -> Test:
    return re.compile(b"|".join(patterns)).fullmatch


def _custom_steps(entry: Mapping[str, Any], levels: Sequence[str]) -> list[Step]:
    # Warnings are the user's to drop; errors are nobody's.
    guard = Guard(_anywhere(entry.get("critical", ()), in_doubt=True), ERRORS)
    noise = [pattern for level in levels for pattern in entry.get("drop", {}).get(level, ())]
    if test := _anywhere(noise, in_doubt=False):
        return [Repeats(guard), Drop(guard, test), Gaps(guard)]
    return [Repeats(guard)]


def _anywhere(patterns: Sequence[str], *, in_doubt: bool) -> Test | None:
    """A user's patterns are text, and each may have flags and groups of its own."""
    from .own_patterns import OwnPatterns

    return OwnPatterns(patterns, in_doubt=in_doubt) if patterns else None
