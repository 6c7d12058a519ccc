"""The sources that a name on the command line stands for."""

import difflib

from ...settings.errors import UsageError
from . import definition
from .definition import Source
from .names import name_of, tags


def sources_named(name: str) -> list[Source]:
    """A vendor's sources, the one with a key first."""
    name = name.lower().replace("_", "-")
    if not (found := _named(name)):
        names = {name_of(tag) for tag in tags()}
        close = difflib.get_close_matches(name, names, n=1)
        fix = f"Did you mean {close[0]}?" if close else "`vendor-usage status --all` lists them."
        raise UsageError(f"No source has that name. {fix}")  # it may be a key, so it is not shown
    return sorted(found, key=lambda each: (not each.key, not each.session, not each.program))


def _named(name: str) -> list[Source]:
    """By its tag, else by its vendor's name, else by a provider that has just one vendor."""
    if name in tags() and not definition.load(name).served_by:
        return [definition.load(name)]
    if own := [definition.load(tag) for tag in tags() if name in (tag, name_of(tag))]:
        return own
    theirs = [each for each in definition.compiled() if name == each.provider and each.requests]
    return theirs if len({name_of(each.tag) for each in theirs}) == 1 else []
