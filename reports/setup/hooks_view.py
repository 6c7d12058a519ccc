from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ...settings.paths import tilde
from ..views.parts import note, table, title
from .hooks import Hooks

STYLES = {"installed": "green", "not installed": "dim", "not supported": "dim"}


def view(result: Hooks) -> Iterator[RenderableType]:
    yield title(f"Hooks in {result.client}", result.file)
    rows = table("HOOK", "STATE", "EVENTS", "PROGRAM")
    rows.columns[0].no_wrap = rows.columns[1].no_wrap = True
    notes: dict[str, list[str]] = {}
    for each in result.hooks:
        name = each.hook + (f" (${each.budget_usd:g})" if each.budget_usd else "")
        state = Text(each.state, STYLES.get(each.state, "yellow"))
        rows.add_row(name, state, "\n".join(each.events), "\n".join(map(tilde, each.programs)))
        if each.note:
            notes.setdefault(each.note, []).append(each.hook)
    yield rows
    yield from (note(f"{', '.join(names)}: {words}") for words, names in notes.items())
    for other in result.other_clients:
        yield note(f"Also in {other}: tokenops hooks status --client {other}")
