"""Run each task when it is due, by the wall clock, so that one missed in sleep runs on waking."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import msgspec

from ..settings import clock, daemon
from ..settings.config import Config
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from ..settings.secrets import masked
from .answers import Answers
from .tasks import Task
from .worker import loaded

LOOK_SECONDS = 30.0  # timers stand still while the machine sleeps, so none is set for longer
RETRY = timedelta(minutes=15)
log = logging.getLogger("tokenops")


class Schedule:
    def __init__(
        self, tasks: Sequence[Task], answers: Answers, now: Callable[[], float] = clock.real_seconds
    ) -> None:
        self._tasks, self._answers, self._seconds = tasks, answers, now
        self._running: dict[str, asyncio.Task[None]] = {}
        self._rests: dict[str, tuple[int, datetime]] = {}  # the news that it saw, and until when
        self._saving = asyncio.Lock()
        self.health = daemon.Health(daemon.health().tasks)  # a restart repeats no download

    async def start_due(self, config: Config) -> float:
        """Returns the seconds until it is worth looking again. A task never overlaps itself."""
        wait, before = LOOK_SECONDS, dict(self.health.tasks)
        on = {task: every for task in self._tasks if (every := task.every(config))}
        self.health.tasks = {task.name: before[task.name] for task in on if task.name in before}
        for task, every in on.items():
            left = 0.0
            if last := before.get(task.name):
                since = self._now() - last.ran_at
                pause = min(every, RETRY) if last.error else every
                left = (pause - since).total_seconds() if since >= timedelta() else 0
            if left <= 0 and task.name not in self._running and not self._resting(task):
                self._running[task.name] = asyncio.create_task(self._run(task))
            wait = min(wait, left if left > 0 else every.total_seconds())
        if self.health.tasks != before:
            await self.save()
        return wait

    async def save(self) -> None:
        async with self._saving:
            data = msgspec.json.encode(self.health)
            try:
                await asyncio.to_thread(write_file, daemon.file(daemon.HEALTH), data)
            except OSError as error:
                log.warning("Could not save the daemon's state: %s", error)

    async def finished(self) -> None:
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def stop(self) -> None:
        for running in self._running.values():
            running.cancel()
        await self.finished()

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._seconds(), UTC)

    def _resting(self, task: Task) -> bool:
        rest = self._rests.get(task.name)
        return rest is not None and rest[0] == self._answers.news and clock.now() < rest[1]

    async def _run(self, task: Task) -> None:
        began, news, cause = self._now(), self._answers.news, None
        self._rests.pop(task.name, None)
        try:
            module, _, name = task.target.rpartition(".")
            work = getattr(await loaded(f"server.{module}"), name)
            if until := await work(self._answers):
                self._rests[task.name] = news, until
            log.debug("Ran %s.", task.name)
        except Exception as error:
            cause = masked(str(error).partition("\n")[0] or type(error).__name__)
            unexpected = not isinstance(error, TokenOpsError | OSError)
            log.warning("%s failed: %s", task.name, cause, exc_info=unexpected)
        self.health.tasks[task.name] = daemon.TaskState(began, cause)
        await self.save()
        del self._running[task.name]
