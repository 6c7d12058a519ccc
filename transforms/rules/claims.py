"""What a sentence asks for, in a form in which opposites meet as equal keys.

Every word that is not filler is part of the key. So a rule with a condition, or with another
subject, meets nothing: "use tabs in Makefiles" does not oppose "use spaces".
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .choices import CHOICES, SYNONYMS, Choice

LONGEST = 300  # characters: anything longer is an explanation
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|;\s+")
WORD = re.compile(r"[\w.=!@$<>+/-]+")
NEGATION = re.compile(
    r"\b(?:never|not|no|dont|cannot|avoid(?:ed)?|forbidden|prohibited|banned|disallowed)\b"
)
HEDGE = re.compile(
    r"\?|\b(?:may|can|could|might|either|or|unless|except|only|optional|without|sometimes"
    r"|not (?:required|necessary|need\w*|have to|always|every|all)|no need|allowed to)\b"
)
CONTRAST = re.compile(r" (?:instead of|rather than) |(?:,| and| but) (?:not|never) ")
PREFERENCE = re.compile(r"\b(?:prefer|favou?r) (.+?) over ")
FILLER = """a an the all every always must should shall please do does be is are it we you your
our use using prefer favor favour add include keep follow make sure ensure ever required
allowed for in to of with on at as by that this code project directly freely important note rule"""
SPELLINGS = {"manager": "manage", "management": "manage", "formatting": "format"}


class Claim(NamedTuple):
    topic: str  # empty for a plain do or don't
    subject: tuple[str, ...]
    way: str
    wanted: bool

    def opposes(self, other: "Claim") -> bool:
        """Of two claims on the same topic and subject."""
        if self.way == other.way:
            return self.wanted != other.wanted
        return self.wanted and other.wanted


def sentences(text: str) -> list[str]:
    return [each for each in SENTENCE_END.split(" ".join(text.split())) if len(each) <= LONGEST]


def claims(sentence: str) -> Iterator[Claim]:
    text = re.sub(r"[*`\"]|(?<!\w)_|_(?!\w)", "", sentence.lower().replace("’", "'"))
    text = re.sub(r"\b(?:do not|never) forget to", "", text.replace("n't", " not"))
    for phrase, plain in SYNONYMS.items():
        text = text.replace(phrase, plain)
    if HEDGE.search(text):
        return
    wanted, *refused = CONTRAST.split(PREFERENCE.sub(r"\1 rather than ", text), maxsplit=1)
    negations = len(NEGATION.findall(wanted))
    if negations > 1 or (negations and refused):
        return
    yield from _clause(wanted, not negations)
    # In "X, not Y, in tests" the last words narrow both, so Y is taken only when it is bare.
    if refused and not re.search(r"\b(?:in|for|when|if|on)\b", wanted):
        yield from _clause(refused[0], False)


def _clause(text: str, wanted: bool) -> Iterator[Claim]:
    text = NEGATION.sub(" ", text)
    for choice, ways, about in _choices():
        if claim := _chosen(choice, ways, about, text, wanted):
            yield claim
    if subject := _terms(text):
        yield Claim("", _in_order(subject), "", wanted)


def _chosen(
    choice: Choice, ways: re.Pattern[str], about: set[str], text: str, wanted: bool
) -> Claim | None:
    picked = {f"{each.lastgroup}:{_value(each)}" for each in ways.finditer(text)}
    if len(picked) != 1:
        return None
    rest = _terms(ways.sub(" ", text))
    if choice.needs and not about.intersection(rest):
        return None
    return Claim(
        choice.topic, tuple(sorted({*rest} - about - {_stem("write")})), picked.pop(), wanted
    )


def _value(found: re.Match[str]) -> str:
    _, *captured = filter(None, found.groups())
    return "".join(captured)


def _in_order(terms: list[str]) -> tuple[str, ...]:
    """Order counts: "import a from b" is not "import b from a". Two words may swap."""
    return tuple(terms if len(terms) > 2 else sorted(terms))


def _terms(text: str) -> list[str]:
    words = (word.rstrip(".!") for word in WORD.findall(text))
    return [stem for word in words if word and (stem := _stem(word)) not in _filler()]


def _stem(word: str) -> str:
    if not (word := SPELLINGS.get(word, word)).isalpha() or len(word) < 4:
        return word
    bare = re.sub(r"(?:ies|(?<!s)s)$", "", word)
    bare = re.sub(r"(?<=..)(?:ing|ed|e|y)$", "", bare)
    return re.sub(r"(.)\1$", r"\1", bare)


@cache
def _filler() -> frozenset[str]:
    return frozenset(map(_stem, FILLER.split()))


@cache
def _choices() -> list[tuple[Choice, re.Pattern[str], set[str]]]:
    def pattern(choice: Choice) -> re.Pattern[str]:
        ways = "|".join(f"(?P<way{n}>{way})" for n, way in enumerate(choice.ways))
        return re.compile(rf"(?<![\w./-])(?:{ways})(?![\w/-]|\.\w)")

    return [(each, pattern(each), set(map(_stem, each.about.split()))) for each in CHOICES]
