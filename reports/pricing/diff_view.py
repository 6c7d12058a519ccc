from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import title
from .diff import RatesDiff
from .parts import changed, listed


def view(result: RatesDiff) -> Iterator[RenderableType]:
    yield title(f"{result.from_snapshot} → {result.to_snapshot}", "USD per million tokens")
    yield from changed(result.changes)
    yield from listed("Added", result.added)
    yield from listed("Removed", result.removed)
    if not (result.changes or result.added or result.removed):
        yield "No list price differs."
