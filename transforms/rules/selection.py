"""The sections that one piece of work needs, best first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import normpath
from typing import NamedTuple

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from .files import Placed, RuleFile, sections_of
from .markdown import tokens_in

GLOBS = glob.GLOBSTAR | glob.BRACE | glob.MATCHBASE | glob.DOTGLOB | glob.NEGATE | glob.FORCEUNIX


@dataclass(frozen=True, slots=True)
class Work:
    files: Sequence[str] = ()  # from the root
    tools: Sequence[str] = ()
    keywords: Sequence[str] = ()
    workflow: str | None = None
    agent: str | None = None
    same_repo: bool = False


class Scored(NamedTuple):
    place: Placed
    score: float
    reasons: list[str]
    tokens: int


def selected(
    files: Sequence[RuleFile], work: Work, min_score: float, budget: int, include_global: bool
) -> tuple[list[Scored], int]:
    """Those that fit the budget, and how many more scored enough."""
    offered = [each for each in files if include_global or each.reach.scope != "global"]
    covering = {each.path for each in offered if _covers(each, work.files)}
    scored: list[Scored] = []
    for place in sections_of(offered):
        points = dict(_points(place, work, place.file.path in covering))
        if (score := sum(points.values())) >= min_score:
            scored.append(Scored(place, score, list(points), tokens_in(place.section.text)))
    scored.sort(key=lambda each: (-each.score, each.place.file.path, each.place.section.start))
    taken, used = list[Scored](), 0
    for each in scored:
        if not budget or used + each.tokens <= budget:
            taken.append(each)
            used += each.tokens
    return taken, len(scored) - len(taken)


def _points(place: Placed, work: Work, covers: bool) -> Iterator[tuple[str, float]]:
    anchor, body = place.section.anchor, place.section.body
    if place.file.reach.scope == "global":
        yield "global", 1
    if work.same_repo:
        yield "repo", 0.5
    if covers:
        yield "file", 1
    yield from ((f"tool:{each}", 1) for each in work.tools if _names(f"{anchor}\n{body}", each))
    for each in work.keywords:
        if _names(anchor, each):
            yield f"heading:{each}", 1
        if _names(body, each):
            yield f"text:{each}", 0.5
    for reason, name in (("workflow", work.workflow), ("agent", work.agent)):
        if name and _names(anchor, name):
            yield reason, 0.5


def _names(text: str, word: str) -> bool:
    """`test` is in "Testing" but not in "latest", and `go` is not in "good"."""
    ending = "" if len(word) > 3 else r"(?!\w)"
    return bool(word.strip() and re.search(rf"(?<!\w){re.escape(word)}{ending}", text, re.I))


def _covers(file: RuleFile, paths: Sequence[str]) -> bool:
    scope, folder, globs = file.reach
    prefix = f"{folder}/" if folder else ""
    named = [normpath(each.replace("\\", "/")) for each in paths]
    inside = [each.removeprefix(prefix) for each in named if each.startswith(prefix)]
    if file.path in named:
        return True
    if not globs:
        return bool(folder and inside) and scope == "repo"
    try:
        return bool(inside and glob.globfilter(inside, globs, flags=GLOBS))
    except PatternLimitException:  # braces that spell out thousands of names
        return False
