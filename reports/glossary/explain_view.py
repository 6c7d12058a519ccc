from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ..views.parts import indented, note, table, title
from .explain import Explanation, Glossary


def view(result: Glossary | Explanation) -> Iterator[RenderableType]:
    return _listed(result) if isinstance(result, Glossary) else _one(result)


def _listed(result: Glossary) -> Iterator[RenderableType]:
    width = max(len(term.name) for term in result.terms)
    for area, terms in groupby(result.terms, key=lambda term: term.area):
        yield title(area)
        yield indented(_pairs({term.name.ljust(width): term.short for term in terms}))
        yield ""
    yield note("`tokenops explain TERM` says how one is worked out, and how to read it.")


def _one(term: Explanation) -> Iterator[RenderableType]:
    yield from (title(term.name, term.area), term.short, "")
    yield _pairs(
        {
            "What": term.what,
            "How": term.how,
            "Read it": term.read,
            "Grades": term.grades,
            "Shown by": ", ".join(f"tokenops {command}" for command in term.where),
            "Also called": ", ".join(term.aliases),
        }
    )
    if term.see_also:
        yield from ("", "Elsewhere the same word means:", indented(_pairs(dict(term.see_also))))


def _pairs(texts: dict[str, str | None]) -> Table:
    rows = table("", "", headed=False)
    rows.columns[0].no_wrap = True
    for name, text in texts.items():
        if text:
            rows.add_row(Text(name, "cyan"), text)
    return rows
