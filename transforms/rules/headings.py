"""What a heading, or the words that open a list, do to the rules below."""

import re
from collections.abc import Iterable

from .claims import NEGATION
from .markdown import Document, Section

# Words of a heading that do not say where its rules apply. Any other word may.
GENERAL = """a about agent agents ai always and assistant behavior behaviour best claude
code coding commands commit commits communication convention conventions core critical
dependencies development do documentation dont donts dos for format formatting gemini general git
guide guideline guidelines important imports instructions management md must naming never not notes
of overview package practices preferences principles project repository rule rules setup standards
style testing the things to tone tooling tools workflow you avoid forbidden"""
GENERAL_WORDS = frozenset(GENERAL.split())
PARTS = """backend bash css frontend go html java javascript kotlin php python ruby rust shell sql
swift typescript"""
PART_WORDS = frozenset(PARTS.split())


def under_title(document: Document, section: Section) -> tuple[str, ...]:
    """A heading over the whole file names the project, unless it names a language or a side."""
    first = next((each.headings for each in document.sections[:2] if each.headings), ())
    titled = first[:1] == document.sections[-1].headings[:1]
    return section.headings[titled and PART_WORDS.isdisjoint(words_of(first)) :]


def refuses(texts: Iterable[str]) -> bool:
    return any(NEGATION.fullmatch(word.removesuffix("s")) for word in words_of(texts))


def words_of(texts: Iterable[str]) -> list[str]:
    text = re.sub("['’]", "", " ".join(texts).lower()).replace("&", " and ")
    return re.findall(r"[^\W\d_]+", text)
