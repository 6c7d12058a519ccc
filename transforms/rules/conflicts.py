"""Sections that repeat, drift apart or oppose each other. Nothing is compared pair by pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .claims import Claim, claims, sentences
from .files import Placed, RuleFile, identical_sections, sections_of
from .headings import GENERAL_WORDS, refuses, under_title, words_of

Kind = Literal["anti_pattern", "drift", "redundant"]
MOST_WAYS = 8  # kept of one matter, so that each new claim costs the same


class Side(NamedTuple):
    place: Placed
    line: int  # from 0
    text: str | None  # the sentence, for opposed rules


class Conflict(NamedTuple):
    kind: Kind
    topic: str | None
    sides: list[Side]


def conflicts(files: Sequence[RuleFile]) -> list[Conflict]:
    repeats = [Conflict("redundant", None, _sides(group)) for group in identical_sections(files)]
    return [*_opposed(files), *_drifted(files), *repeats]


def _sides(places: Sequence[Placed]) -> list[Side]:
    return [Side(each, each.section.start, None) for each in places]


def _drifted(files: Sequence[RuleFile]) -> Iterator[Conflict]:
    """Each package may have its own "Testing", so only files of one reach can drift."""
    groups: dict[object, dict[str, Placed]] = defaultdict(dict)
    for each in sections_of(files):
        if anchor := each.section.anchor.casefold():
            groups[each.file.audience, anchor].setdefault(each.section.words, each)
    found = ([*group.values()] for group in groups.values() if len(group) > 1)
    return (Conflict("drift", None, _sides(group)) for group in found)


def _opposed(files: Sequence[RuleFile]) -> Iterator[Conflict]:
    """A rule for one folder, glob or heading may overrule a wider one on purpose."""
    seen: dict[object, dict[Claim, Side]] = defaultdict(dict)
    told: set[object] = set()
    for setting, claim, side in _stated(files):
        earlier = seen[key := (setting, claim.topic, claim.subject)]
        if key in told or claim in earlier or len(earlier) > MOST_WAYS:
            continue
        other = next((at for each, at in earlier.items() if claim.opposes(each)), None)
        earlier[claim] = side
        if other and other is not side:
            if (pair := (other.text, side.text, setting)) not in told:
                yield Conflict("anti_pattern", claim.topic or None, [other, side])
            told |= {key, pair}


def _stated(files: Sequence[RuleFile]) -> Iterator[tuple[object, Claim, Side]]:
    for place in sections_of(files):
        headings = under_title(place.file.document, place.section)
        for line, text, lead in place.section.paragraphs:
            narrowed = frozenset(words_of((*headings, lead))) - GENERAL_WORDS
            nearest = (lead,) if lead else place.section.headings[-1:]
            refusing = refuses(nearest)
            if refusing and "and" in words_of(nearest):  # "Dos and don'ts": an item may be either
                continue
            for sentence in sentences(text):
                side = Side(place, line, sentence)
                flip = refusing and not refuses((sentence,))
                if not sentence.rstrip("*_").endswith(":"):
                    for claim in claims(f"never {sentence}" if flip else sentence):
                        yield (place.file.audience, narrowed), claim, side
