"""Divide a week's figures into cells that are safe to show.

Cells do not overlap, each holds the work of enough people, and every total ever shown is a sum of
whole cells. Any sum or difference of totals is then a combination of whole cells too, so it is
either nothing or depends on enough people.

No cell spans two teams. Grants are by team, so whoever held one for part of such a cell could
subtract that part, and be left with someone whom no grant covers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

DIMENSIONS = ("team", "day", "repo", "kind")  # in the order that they divide


class Share(NamedTuple):
    """One person's figures at the finest grain."""

    person: str
    team: str
    day: date
    repo: str
    kind: str
    figures: Sequence[Any]


class Cell(NamedTuple):
    """A label is None where groups were pooled."""

    team: str
    day: date | None
    repo: str | None
    kind: str | None
    figures: Sequence[Any]


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def summed(rows: Iterable[Sequence[Any]]) -> list[Any]:
    return [sum(column) for column in zip(*rows, strict=True)]


def cells_of(shares: list[Share], least: int, labels: tuple[Any, ...] = ()) -> Iterator[Cell]:
    if len(labels) == len(DIMENSIONS):
        team, day, repo, kind = labels
        yield Cell(team, day, repo, kind, summed(each.figures for each in shares))
        return
    dimension = DIMENSIONS[len(labels)]
    groups: dict[Any, list[Share]] = defaultdict(list)
    for each in shares:
        groups[getattr(each, dimension)].append(each)
    small = [label for label, group in groups.items() if _people(group) < least]
    pool = [each for label in small for each in groups.pop(label)]
    if pool and dimension != "team":  # a small team is in no total
        if _people(pool) < least:  # the smallest other group joins, so the team stays whole
            pool += groups.pop(min(groups, key=lambda label: (len(groups[label]), label)))
        groups[None] = pool
    for label, group in groups.items():
        yield from cells_of(group, least, (*labels, label))


def _people(shares: list[Share]) -> int:
    return len({each.person for each in shares})
