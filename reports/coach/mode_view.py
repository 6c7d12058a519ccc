from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import indented, note, table, title
from .mode import Mode

MEANS = {"passive": "collects, and answers when asked", "active": "also acts on live traffic"}


def view(result: Mode) -> Iterator[RenderableType]:
    yield title(f"Mode: {result.mode}", f"the daemon {MEANS[result.mode]}")
    rows = table("SUBSYSTEM", "CONFIGURED", "EFFECTIVE", "SETTING")
    for each in result.subsystems:
        rows.add_row(each.name, each.configured, each.effective, each.setting)
    yield indented(rows)
    yield from (indented(note(f"{s.name}: {s.reason}")) for s in result.subsystems if s.reason)
