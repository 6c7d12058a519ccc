from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, table, title
from ..words import count, or_dash, printable, tokens
from .bench import Bench


def view(result: Bench) -> Iterator[RenderableType]:
    yield title("Bytes saved", count(len(result.files), "file"))
    rows = table("FILE", ">BYTES", *(f">{level.upper()}" for level in result.total.levels))
    for each in (*result.files, result.total):
        shares = (left.saved_percent for left in each.levels.values())
        cells = (or_dash(share, "{:.0f}%") for share in shares)
        rows.add_row(printable(each.file), f"{each.raw_bytes:,}", *cells)
    rows.add_row(
        "tokens", "", *(f"~{tokens(e.tokens_saved)}" for e in result.total.levels.values())
    )
    yield rows
    yield note("Each file is taken as a command that succeeded, and pays for its footer.")
