"""A file without its repeated sections, repeated lines and spare white space."""

import re
from collections import defaultdict
from collections.abc import Iterator
from heapq import nsmallest
from itertools import zip_longest
from typing import Literal, NamedTuple
from zlib import crc32

from .claims import NEGATION, sentences
from .headings import GENERAL_WORDS, refuses, under_title, words_of
from .markdown import CODE_SPAN, IMPORT, Document, Section, tokens_in

Reason = Literal["redundant", "near_duplicate"]
NEAR_FROM_TOKENS = 24
# Alike sections all but surely share one of their lowest hashes, so only those are looked up.
HASHES, CANDIDATES = 8, 4
SPACES = re.compile(r"(?<=[^\s>*+.)-]) {2,}(?=\S)")  # after a list's marker they are structure


class Dropped(NamedTuple):
    section: Section
    reason: Reason
    like: Section


def compressed(document: Document, similarity: float) -> tuple[str, list[Dropped]]:
    """Front matter, code, HTML and tables stay byte for byte, and each line keeps its end."""
    dropped = list(_repeats(document, similarity))
    gone = {each.section.start for each in dropped}
    lines = list(document.front)
    for section, following in zip_longest(document.sections, document.sections[1:]):
        numbered = list(enumerate(section.lines, section.start))
        if section.start in gone:
            is_parent = following and following.headings[:-1] == section.headings
            numbered = numbered[: section.body_start - section.start] if is_parent else []
        for number, line in numbered:
            verbatim = number in document.verbatim
            kept = line if verbatim else _squeezed(line)
            is_step = kept.lstrip()[:1].isdigit()  # `1. Retry` twice is two steps
            if verbatim or is_step or [kept] != lines[-1:]:
                lines.append(kept)
    return "".join(lines), dropped


def _squeezed(line: str) -> str:
    text = line.rstrip("\r\n")
    bare = text.rstrip(" \t")
    hard_break = "  " if bare and text.endswith("  ") else ""
    quoted = any(mark in bare for mark in "`\"'|")
    return (bare if quoted else SPACES.sub(" ", bare)) + hard_break + line[len(text) :]


def _repeats(document: Document, similarity: float) -> Iterator[Dropped]:
    exact: dict[object, Section] = {}
    near: dict[object, list[tuple[Section, set[int]]]] = defaultdict(list)
    for section in filter(lambda each: each.body, document.sections):
        fixed = _fixed(document, section)
        if (like := exact.setdefault((fixed, section.words), section)) is not section:
            yield Dropped(section, "redundant", like)
        elif tokens_in(section.words) >= NEAR_FROM_TOKENS:
            words = section.words.lower().encode(errors="replace").split()
            shingles = {crc32(b" ".join(words[n : n + 3])) for n in range(max(len(words) - 2, 1))}
            buckets = [near[fixed, each] for each in nsmallest(HASHES, shingles)]
            kept = (each for bucket in buckets for each in bucket[-CANDIDATES:])
            alike = (each for each, its in kept if _alike(shingles, its, similarity))
            if like := next((each for each in alike if not _adds_a_rule(section, each)), None):
                yield Dropped(section, "near_duplicate", like)
                continue
            for bucket in buckets:
                bucket.append((section, shingles))


def _alike(one: set[int], other: set[int], similarity: float) -> bool:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) >= similarity


def _adds_a_rule(section: Section, to: Section) -> bool:
    """A sentence of mostly new words says something new, however long the text around it."""
    known = set(words_of([to.words]))
    said = (words_of([each]) for p in section.paragraphs for each in sentences(p.text))
    return any(1 < len(words) < 2 * sum(word not in known for word in words) for words in said)


def _fixed(document: Document, section: Section) -> tuple[object, ...]:
    """What may not differ at all: code, imports, numbers, negations, and the headings' scope."""
    numbered = enumerate(section.lines, section.start)
    code = "".join(line for number, line in numbered if number in document.verbatim)
    words = section.words
    return (
        code.rstrip(),
        *CODE_SPAN.findall(words),
        *IMPORT.findall(words),
        *re.findall(r"\d+|n['’]t", words),
        *NEGATION.findall(words.lower()),
        frozenset(words_of(under_title(document, section))) - GENERAL_WORDS,
        refuses(section.headings[-1:]),
    )
