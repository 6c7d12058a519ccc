"""Notice changes to whatever an answer is made from."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple

from watchfiles import awatch

from ..pipelines.readers.registry import stored_sources
from ..settings import clock, notes, paths, places
from ..settings.config import load_config
from ..settings.errors import TokenOpsError

Change = Literal["settings", "sources", "stored"]
TICK_MS, STEP_MS = 1000, 100
REPLAN_SECONDS = 60  # an agent's own settings can move its transcripts
# Bookkeeping, much of which an answer writes itself.
IGNORED = re.compile(r"[/\\](_state|snapshots|statusline|daemon\.log)([/\\]|$)|\.(tmp|lock)$")
log = logging.getLogger("tokenops")


class _Plan(NamedTuple):
    sources: tuple[str, ...] = ()
    ours: tuple[str, ...] = ()
    sidecars: tuple[str, ...] = ()

    def folders(self) -> set[str]:
        return {os.path.realpath(path) for path in self.sources + self.ours if os.path.isdir(path)}

    def single_files(self) -> list[list[int]]:
        """A database is polled: its folder holds much else, and reading it writes there."""
        files = filter(os.path.isfile, self.sources)
        ends = ("", *self.sidecars)
        return [notes.version(os.path.realpath(path) + end)[:2] for path in files for end in ends]


def settings_version() -> list[int]:
    config = places.config_file()
    return notes.version(config) + notes.version(os.path.dirname(config) + "/pricing.yaml")


async def changes() -> AsyncGenerator[Change]:
    plan, settings = _Plan(), settings_version()
    while True:
        with suppress(TokenOpsError):
            plan = await asyncio.to_thread(_plan)
        planned, folders, files = clock.stopwatch(), plan.folders(), None
        roots = tuple(os.path.join(os.path.realpath(path), "") for path in plan.sources)
        async with aclosing(_batches(folders)) as batches:
            async for changed in batches:
                # The first tick counts as a change: it covers the time before the watch began.
                before, files = files, plan.single_files()
                if before != files or any(path.startswith(roots) for path in changed):
                    yield "sources"
                elif not all(map(IGNORED.search, changed)):
                    yield "stored"
                if settings != (settings := settings_version()):
                    yield "settings"
                    break
                if plan.folders() != folders:
                    break
                if clock.stopwatch() - planned > REPLAN_SECONDS:
                    planned = clock.stopwatch()
                    with suppress(TokenOpsError):
                        if await asyncio.to_thread(_plan) != plan:
                            break


def _plan() -> _Plan:
    agents = stored_sources()
    return _Plan(
        tuple(str(root) for agent in agents for root in agent.roots()),
        (str(paths.data_dir()), str(load_config().storage.folder)),
        tuple(agent.sidecar for agent in agents if agent.sidecar),
    )


async def _batches(folders: set[str]) -> AsyncGenerator[list[str]]:
    """The paths that changed, at least once a tick. With no watch, answers still expire."""
    try:
        if folders:
            watch = awatch(
                *folders,
                watch_filter=None,
                debounce=2 * STEP_MS,
                step=STEP_MS,
                rust_timeout=TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            async with aclosing(watch):
                async for batch in watch:
                    yield [path for _, path in batch]
    except (OSError, RuntimeError, UnicodeError, ExceptionGroup) as error:
        log.warning("Cannot watch for changes, so new turns will show late: %r", error)
    while True:
        await asyncio.sleep(TICK_MS / 1000)
        yield []
