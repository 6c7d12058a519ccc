"""`task start` and `task done`."""

from typing import Annotated

import typer

from .options import JsonOption
from .output import present, warn


def start(
    ctx: typer.Context,
    title: Annotated[list[str], typer.Argument(help="What the task is.")],
    as_json: JsonOption = False,
) -> None:
    from ..reports.words import count
    from ..reports.work.tasks import row_of
    from ..settings import tasks

    others, task = tasks.open_tasks(), tasks.start(" ".join(title))
    present(ctx, row_of(task, task.started_at), "work.task_mark", as_json)
    if others:
        still = f"{count(len(others), 'earlier task')} still open"
        warn(f"{still} will count the same turns; see `tokenops task list`.")


def done(
    ctx: typer.Context,
    task_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: the open task started last.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.work.tasks import row_of
    from ..settings import clock, tasks

    present(ctx, row_of(tasks.finish(task_id), clock.now()), "work.task_mark", as_json)
