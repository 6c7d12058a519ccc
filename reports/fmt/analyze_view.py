from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, table, title
from ..words import count, tokens
from .analyze import Analysis


def view(result: Analysis) -> Iterator[RenderableType]:
    yield title("Shell output", count(result.transcripts, "transcript"))
    if not result.commands:
        yield "No shell command of Claude Code or Codex was found."
        return
    rows = table("COMMAND", ">RUNS", ">OUTPUT TOKENS", ">COMPRESSIBLE")
    for each in (*result.commands, result.total):
        figures = tokens(each.output_tokens), tokens(each.tokens_saved)
        rows.add_row(each.command, f"{each.runs:,}", *figures)
    yield rows
    yield note("An upper estimate: `fmt` leaves stderr alone if it is captured apart.")
    if result.unread_transcripts:
        yield note(f"{result.unread_transcripts:,} older not read; --max-files 0 reads all.")
