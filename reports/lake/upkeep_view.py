from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import indented, note
from ..words import count, row_counts
from .upkeep import Upkeep


def view(result: Upkeep) -> Iterator[RenderableType]:
    if result.repairs == []:
        yield "Every file is readable, keeps its contract and has unique keys."
    for repair in result.repairs or ():
        yield Text.assemble(("✗ ", "red"), f"{repair.path}: {repair.cause}.")
        if repair.moved_to:
            yield indented(note(f"Set aside as {repair.moved_to}"))
    if result.files_read is not None:
        added = row_counts(result.added)
        yield f"Read {count(result.files_read, 'file')}; added {added or 'no rows'}."
    if removed := row_counts(result.removed):
        yield f"Deleted {removed}."
    if any(repair.moved_to for repair in result.repairs or ()):
        yield "Rows whose transcripts are gone could not be rebuilt: restore those from a backup."
