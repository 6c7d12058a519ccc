from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..usage import Usage
from ..views.findings import finding_block
from ..views.parts import agent_label, grade, indented, note, table, title
from ..words import count, dollars, tokens
from .checkup import Checkup

LISTED_FILES = 3


def view(result: Checkup) -> Iterator[RenderableType]:
    days = (result.window.until - result.window.since).days
    yield title("TokenOps checkup", f"last {count(days, 'day')}")
    yield ""
    if not result.usage:
        yield from _nothing(result, days)
        return
    usage = table("HARNESS", "MODEL", ">TURNS", ">TOKENS", ">API VALUE")
    for row in result.usage:
        usage.add_row(agent_label(row.harness), row.model or "(not recorded)", *_figures(row))
    usage.add_row("Total", "", *_figures(result.total), style="bold")
    yield usage
    yield note("API value is the list price of these tokens. On a plan, it is not your bill.")
    if unpriced := result.total.unpriced_turns:
        yield note(f"+ leaves out {count(unpriced, 'turn')} with no known price.")
    yield ""
    graded = count(result.dx.instructions, "instruction")
    yield Text.assemble(
        "Sessions: ",
        grade(result.dx.overall) if result.dx.overall else "not graded",
        f"  ({graded}; `tokenops dx` has the breakdown)",
    )
    files = [
        note(f"{file.path}: {tokens(file.tokens)} tokens × {count(file.turns, 'turn')}")
        for file in result.instruction_files[:LISTED_FILES]
    ]
    for finding in result.findings:
        yield ""
        yield finding_block(finding, *files if finding.kind == "instruction-files" else ())
    if not result.findings:
        yield "\nNothing to fix."


def _figures(usage: Usage) -> tuple[str, str, str]:
    value = dollars(usage.api_equivalent_usd, usage.unpriced_turns)
    return f"{usage.turns:,}", tokens(usage.tokens), value


def _nothing(result: Checkup, days: int) -> Iterator[RenderableType]:
    if result.transcripts:
        yield f"No turns in these days, in {count(result.transcripts, 'transcript')} found."
        yield f"Look further back with `tokenops checkup --days {max(30, days * 4)}`."
        return
    yield "No transcripts found. Looked in:"
    places = table("", "", headed=False)
    for harness, roots in result.looked_in.items():
        places.add_row(agent_label(harness), "\n".join(roots))
    yield indented(places)
    yield "\nTo see a checkup of made-up sessions, run `tokenops checkup --demo`."
