"""Tasks that the user marked. `tasks.jsonl` gets a line as each starts, and one as it ends."""

import os
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import msgspec

from . import clock, paths
from .errors import TokenOpsError, UsageError
from .files import private_folder
from .own_text import checked_text

Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Task(msgspec.Struct, frozen=True):
    id: str
    title: str
    started_at: Time
    completed_at: Time | None = None

    def open_since(self, time: datetime) -> bool:
        return self.completed_at is None or self.completed_at >= time


def read_tasks() -> tuple[list[Task], int]:
    """Each task as its last line has it, oldest first, and how many lines could not be read."""
    lines: list[bytes] = []
    with suppress(FileNotFoundError):
        lines = (paths.data_dir() / "tasks.jsonl").read_bytes().split(b"\n")
    tasks: dict[str, Task] = {}
    damaged = 0
    for line in filter(bytes.strip, lines):
        try:
            task = msgspec.json.decode(line, type=Task)
        except (ValueError, RecursionError):
            damaged += 1
        else:
            tasks[task.id] = task
    return sorted(tasks.values(), key=lambda task: task.started_at), damaged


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
    """One write of one line, so that several terminals can append at once."""
    path = private_folder(paths.data_dir()) / "tasks.jsonl"
    with open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.seek(max(0, stream.tell() - 1))
        torn = stream.read(1) not in (b"", b"\n")
        stream.write(b"\n" * torn + msgspec.json.encode(task) + b"\n")
    return task
