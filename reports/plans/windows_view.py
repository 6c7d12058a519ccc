from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, note, table, title
from .windows import PlanWindows


def view(result: PlanWindows) -> Iterator[RenderableType]:
    if not result.windows:
        yield "No window was read in five weeks. `tokenops glance` has the next step."
        return
    rows = table("PLAN", "WINDOW", "STARTED", "RESETS", ">USED")
    for window in result.windows:
        for at, each in enumerate(window.instances):
            rows.add_row(
                *(("", "") if at else (window.seat, window.name)),
                local_time(each.opened_at),
                local_time(each.ended_at),
                f"{int(each.peak_percent)}%",
                style="" if each.ended else "bold",
            )
    yield from (title("Window history"), "", rows)
    yield note("USED is the last reading in each. `tokenops dashboard` draws how they filled.")
