"""Tasks that the user marked. `tasks.jsonl` gets a line as each starts, and one as it ends."""

import os
from datetime import datetime

import msgspec

from . import clock
from .errors import TokenOpsError, UsageError
from .own_text import checked_text
from .state_files import Moment, append_line, each_line

FILE = "tasks.jsonl"


class Task(msgspec.Struct, frozen=True):
    id: str
    title: str
    started_at: Moment
    completed_at: Moment | None = None

    def open_since(self, time: datetime) -> bool:
        return self.completed_at is None or self.completed_at >= time


def read_tasks() -> tuple[list[Task], int]:
    """Each task as its last line has it, oldest first, and how many lines could not be read."""
    lines = list(each_line(FILE, Task))
    tasks = {task.id: task for task in lines if task}
    return sorted(tasks.values(), key=lambda task: task.started_at), lines.count(None)


def open_tasks() -> list[Task]:
    return [task for task in read_tasks()[0] if task.completed_at is None]


def start(title: str) -> Task:
    return _saved(Task(os.urandom(4).hex(), checked_text("The title", title), clock.now()))


def finish(id_prefix: str | None) -> Task:
    """The open task that the id names, or else the one started last."""
    found = [task for task in open_tasks() if task.id.startswith(id_prefix or "")]
    if id_prefix is not None and (len(found) != 1 or not id_prefix):
        raise UsageError(
            f"{id_prefix!r} names {len(found) or 'no'} open tasks. "
            "Give an id from `tokenops task list`."
        )
    if not found:
        raise TokenOpsError("No task is open. Begin one with `tokenops task start TITLE`.")
    task = found[-1]
    return _saved(msgspec.structs.replace(task, completed_at=max(clock.now(), task.started_at)))


def _saved(task: Task) -> Task:
    append_line(FILE, task)
    return task
