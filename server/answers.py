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
# These count every stored row. Other reports leave MCP's pings out, unless an option asks for them.
COUNT_PINGS = {"lake status", "sources", "status"}
ASK_FOR_PINGS = ("include_source", "include_sources")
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
        arguments = command, dict(sorted(options.items())), quote
        counts_pings = command in COUNT_PINGS or any(map(options.get, ASK_FOR_PINGS))
        return await self._kept("server.work.report", arguments, counts_pings=counts_pings)

    async def read(self, target: str, *args: Any) -> Any:
        """Run `folder.module.function` in the worker, or give what it last returned.

        Its result is unpickled here, so it must not be of a class whose module loads Polars.
        """
        return await self._kept(target, args, counts_pings=False)

    async def write(self, target: str, *args: Any, **kwargs: Any) -> Any:
        """As `read`, for a function that changes something. No kept answer outlives it."""

        async def in_turn() -> Any:
            async with self._turn:
                try:
                    return await self._worker.call(target, *args, **kwargs)
                finally:
                    self._cache.drop()

        self._tasks.add(task := asyncio.create_task(in_turn()))
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(task)  # a caller who leaves must not cut a write short

    async def _kept(self, target: str, args: tuple[Any, ...], *, counts_pings: bool) -> Any:
        async def make() -> Any:
            with suppress(WorkerLost):  # a read is safe to try twice
                return await self._worker.call(target, *args)
            return await self._worker.call(target, *args)

        if self._settings != (settings := watching.settings_version()):
            self._settings = settings
            self._cache.drop()
        return await self._cache.get(repr((target, args)), make, counts_pings=counts_pings)

    def changed(self, change: watching.Change = "lake") -> None:
        self.news += change not in ("notes", "pings")
        self._cache.outdate(only_pings=change == "pings")
        self._outdated.set()
        if change in ("sources", "settings"):
            self._grown.set()
        if change == "settings":
            self.settings_changed.set()

    async def refresh(self, *, if_due: bool = False) -> None:
        """Read every table and run the jobs that are due, in a low-priority process."""
        async with self._refreshing:
            if if_due and not await self.read("pipelines.lake.refresh.is_due"):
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
                self.changed(change)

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
