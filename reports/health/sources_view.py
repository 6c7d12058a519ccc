from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import local_time, note, table, title
from ..words import or_dash
from .sources import Sources


def view(result: Sources) -> Iterator[RenderableType]:
    window = result.window
    yield title("Sources", f"{local_time(window.since)} to {local_time(window.until)}")
    rows = table("SOURCE", "STATE", ">FILES", ">TURNS", "LAST TURN")
    for each in result.sources:
        state = Text(each.state.replace("_", " "), "red" if each.state == "failing" else "")
        files = or_dash(each.files, "{:,}")
        rows.add_row(each.source, state, files, f"{each.turns:,}", local_time(each.last_turn_at))
    yield rows
    yield ""
    for each in result.sources:
        if each.roots:
            yield note(f"{each.source} reads {', '.join(each.roots)}")
    if not any(each.files or each.turns for each in result.sources):
        yield from ("", "Use a coding agent once, or look around with `tokenops --demo`.")
