"""Every term, and the way from what someone types to the one that they mean."""

import re
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from . import terms
from .terms.base import Term

MOST_SUGGESTIONS = 5


@cache
def all_terms() -> tuple[Term, ...]:
    """By area, and within one in the order written."""
    names = (each.name for each in iter_modules(terms.__path__) if each.name != "base")
    modules = (import_module(f"{terms.__name__}.{name}") for name in names)
    found: list[Term] = [term for module in modules for term in module.TERMS]
    return tuple(sorted(found, key=lambda term: term.area))


def matching(text: str) -> list[Term]:
    """A label can mean several things. The earlier a term lists it, the earlier the term comes."""
    wanted = _key(text)
    found = [term for term in all_terms() if wanted in _keys(term)]
    return sorted(found, key=lambda term: _keys(term).index(wanted))


def suggestions(text: str) -> list[Term]:
    """Terms that are spelled with it, then those spelled nearly like it, then those about it."""
    if not (wanted := _key(text)):
        return []
    spelled = {key: term for term in reversed(all_terms()) for key in _keys(term)}
    found = (
        *(term for term in all_terms() if wanted in _key(term.name)),
        *(spelled[key] for key in get_close_matches(wanted, spelled, cutoff=0.75)),
        *(term for term in all_terms() if any(wanted in key for key in _keys(term))),
        *(term for term in all_terms() if text.strip().casefold() in term.short.casefold()),
    )
    return list(dict.fromkeys(found))[:MOST_SUGGESTIONS]


def _keys(term: Term) -> list[str]:
    return [_key(spelling) for spelling in (term.name, *term.aliases)]


def _key(text: str) -> str:
    """Without case, spaces, punctuation or a plural's s."""
    return re.sub(r"[\s\-–_()/,.:'’]", "", text.casefold()).removesuffix("s")
