from collections.abc import Iterator

from rich.console import RenderableType

from ..words import duration
from .tasks import Row


def view(task: Row) -> Iterator[RenderableType]:
    if task.completed_at:
        yield f"Finished {task.id} after {duration(task.seconds)}: {task.title}"
    else:
        yield f"Started {task.id}: {task.title}"
