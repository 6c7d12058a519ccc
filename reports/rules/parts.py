"""Pieces that the `rules` views share."""

from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, title
from ..words import count
from .places import Place, Scan

LISTED = 20


def heading(name: str, scan: Scan) -> Iterator[RenderableType]:
    if scan.root is None:
        yield title(name)
        yield note("This folder is no project. Run it in one, or give --root.")
    else:
        yield title(name, f"{count(scan.files_read, 'file')} in {scan.root}")
        if not scan.files_read:
            yield note("CLAUDE.md, AGENTS.md and Cursor's rules are sought here and below.")
            yield note("Run it at the top of the project, or give --root.")


def where(place: Place) -> str:
    return f"{place.source_id}:{place.line}"


def more(rows: int) -> Iterator[RenderableType]:
    if rows > LISTED:
        yield note(f"{rows - LISTED:,} more; --json lists all.")
