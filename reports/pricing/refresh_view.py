from collections.abc import Iterator

from rich.console import RenderableType

from ...settings.paths import tilde
from ..views.parts import indented, table, title
from ..words import count
from .parts import changed, listed
from .refresh import Refreshed


def view(result: Refreshed) -> Iterator[RenderableType]:
    sources = " and ".join(fetch.source for fetch in result.fetches)
    yield title(f"Fetched {sources}", "USD per million tokens")
    yield from listed("Added", result.added)
    yield from changed(result.changes)
    if result.refused:
        rows = table("Model", "Source", "Why")
        for each in result.refused:
            tier = "" if each.tier == "standard" else f" {each.tier}"
            rows.add_row(f"{each.provider}/{each.model}{tier}", each.source, each.reason)
        yield from ("", title("Not taken in", count(rows.row_count, "quote")), indented(rows))
    yield ""
    if result.path:
        yield f"Saved {tilde(result.path)}"
        yield f"Changed prices hold from {result.fetched_at:%F} (UTC)."
    elif result.changes or result.added:
        yield "Dry run: nothing was written."
    else:
        yield "Nothing changed, so no snapshot was written."
