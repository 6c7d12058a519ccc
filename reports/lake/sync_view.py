from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, table
from ..words import count
from .sync import Machine, Synced


def view(result: Synced) -> Iterator[RenderableType]:
    if result.stopped:
        yield f"No longer syncing with {result.target}. Reports cover this machine only."
        return
    moved = [f"{count(files, 'file')} {how}" for how, files in result.files.items() if files]
    yield f"Synced with {result.target}: {', '.join(moved) or 'nothing had changed'}.\n"
    yield machines(result.machines)
    if len(result.machines) == 1:
        yield "\nNo other machine is there yet. Run the same command on each."


def machines(rows: list[Machine]) -> RenderableType:
    listed = table("MACHINE", ">TURNS", "PUBLISHED")
    for each in rows:
        name = each.machine + " (this one)" * each.here
        listed.add_row(name, f"{each.turns:,}", local_time(each.published_at))
    return listed
