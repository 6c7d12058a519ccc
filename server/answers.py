"""Reports for a process that stays up: worked out in another process, and kept until outdated."""

import asyncio
import logging
import os
from contextlib import aclosing, suppress
from typing import Any, Self

from ..settings import daemon
from ..settings.background import BACKGROUND_COMMAND
from ..settings.config import load_config
from ..settings.errors import TokenOpsError
from . import watching
from .cache import Cache
from .worker import Worker, WorkerLost

RENEW_SECONDS = 0.2  # lets a burst of changes end before answers are made again
REFRESH_GAP_SECONDS = 60  # reports read new bytes themselves, so a full refresh can wait
log = logging.getLogger("tokenops")


class Answers:
    def __init__(self) -> None:
        self._worker, self._turn, self._refreshing = Worker(), asyncio.Lock(), asyncio.Lock()
        self._cache, self._settings = Cache(self._turn), watching.settings_version()
        self._outdated, self._grown = asyncio.Event(), asyncio.Event()
        self.settings_changed = asyncio.Event()  # for one listener, which clears it
        self.news = 0  # grows with each change to the sources, the lake, the settings or prices
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        self._tasks |= set(map(asyncio.create_task, (self._watch(), self._renew(), self._ingest())))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, self._cache.close(), return_exceptions=True)
        await self._worker.stop()

    async def report(self, command: str, options: dict[str, Any], *, quote: bool = False) -> bytes:
        """The JSON of a registered report."""
        ordered = dict(sorted(options.items()))
        return await self.call("server.work.report", command, ordered, quote, cached=True)

    async def call(self, target: str, *args: Any, cached: bool = False, **kwargs: Any) -> Any:
        """Run `folder.module.function` in the worker. Unless `cached`, it is taken to write.

        Its result is unpickled here, so it must not be of a class whose module loads Polars.
        """

        async def read() -> Any:
            with suppress(WorkerLost):
                return await self._worker.call(target, *args, **kwargs)
            return await self._worker.call(target, *args, **kwargs)

        async def write() -> Any:
            async with self._turn:
                try:
                    return await self._worker.call(target, *args, **kwargs)
                finally:
                    self._cache.drop()

        if not cached:
            self._tasks.add(task := asyncio.create_task(write()))
            task.add_done_callback(self._tasks.discard)
            return await asyncio.shield(task)  # a caller who leaves must not cut a write short
        if self._settings != (settings := watching.settings_version()):
            self._settings = settings
            self._cache.drop()
        return await self._cache.get(repr((target, args, kwargs)), read)

    def changed(self, *, news: bool = True) -> None:
        self.news += news
        self._cache.outdate()
        self._outdated.set()

    async def refresh(self, *, if_due: bool = False) -> None:
        """Read every table and run the jobs that are due, in a low-priority process."""
        async with self._refreshing:
            if if_due and not await self.call("pipelines.lake.refresh.is_due", cached=True):
                return
            silent, pipe = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
            child = await asyncio.create_subprocess_exec(
                *BACKGROUND_COMMAND, stdin=silent, stdout=silent, stderr=pipe
            )
            try:
                _, errors = await child.communicate()
            except asyncio.CancelledError:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
                raise
        self.changed()
        if child.returncode:
            said = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise TokenOpsError(said.removeprefix("Error: ") or "The refresh was killed.")

    async def _watch(self) -> None:
        async with aclosing(watching.changes()) as changes:
            async for change in changes:
                self.changed(news=change != "notes")
                if change in ("sources", "settings"):
                    self._grown.set()
                if change == "settings":
                    self.settings_changed.set()

    async def _renew(self) -> None:
        while await self._outdated.wait():
            await asyncio.sleep(RENEW_SECONDS)
            self._outdated.clear()
            await self._cache.renew_hot()

    async def _ingest(self) -> None:
        while await self._grown.wait():
            self._grown.clear()
            try:
                if await asyncio.to_thread(_keeps_the_lake):
                    await self.refresh()
                    await asyncio.sleep(REFRESH_GAP_SECONDS)
            except (TokenOpsError, OSError) as error:
                log.warning("Could not refresh: %s", error)
                await asyncio.sleep(REFRESH_GAP_SECONDS)


def _keeps_the_lake() -> bool:
    """That is the daemon's job when one runs, however many MCP servers there are."""
    storage, keeper = load_config().storage, daemon.running()
    return storage.refreshes and (keeper is None or keeper.pid == os.getpid())
