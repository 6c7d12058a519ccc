from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import indented, title
from .conflicts import RuleConflicts
from .parts import LISTED, heading, more, where

KINDS = {
    "anti_pattern": "Opposed rules",
    "drift": "One heading, different text",
    "redundant": "The same text again",
}


def view(result: RuleConflicts) -> Iterator[RenderableType]:
    yield from heading("Conflicts", result)
    if result.files_read and not result.conflicts:
        yield "None found."
    for each in result.conflicts[:LISTED]:
        yield ""
        yield title(KINDS[each.kind], each.topic or "")
        for place in each.places[:LISTED]:
            yield indented(f"{where(place)}  {place.text or place.anchor}")
        yield from more(len(each.places))
    yield from more(len(result.conflicts))
