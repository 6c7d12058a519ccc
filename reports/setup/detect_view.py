"""The clients, then the commands that record their plans."""

from collections.abc import Iterator

from rich.console import RenderableType

from ...wiring.clients import CLIENTS
from ..views.parts import indented, note, table
from .detect import Detected


def view(result: Detected) -> Iterator[RenderableType]:
    if result.clients:
        rows = table("CLIENT", "FOLDER", "PLAN")
        for each in result.clients:
            rows.add_row(each.label, each.found_at, each.plan or "-")
        yield rows
    else:
        yield f"Found none of {', '.join(client.label for client in CLIENTS.values())}."
        yield note("Install one and run it once, or look around with `tokenops --demo`.")
    for key in result.api_keys:
        yield f"{key.variable} is set: {key.provider} usage is metered, with no plan to bind."
    if commands := dict.fromkeys(each.command for each in result.clients if each.command):
        yield ""
        yield note("`tokenops init` binds the plans that Claude Code and Codex report. By hand:")
        yield from map(indented, commands)
        yield note("`tokenops plan catalog` has the ids.")
