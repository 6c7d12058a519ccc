from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, table
from .events import Events


def view(result: Events) -> Iterator[RenderableType]:
    if not result.kinds:
        yield "No events are recorded. Commands such as `tokenops config set` add them."
        return
    kinds = table("KIND", ">COUNT", "LAST")
    for each in result.kinds:
        kinds.add_row(each.kind, f"{each.count:,}", local_time(each.last_at))
    yield kinds
