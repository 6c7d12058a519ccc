"""Notice changes to whatever an answer is made from."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from typing import Literal, NamedTuple

from watchfiles import awatch

from ..pipelines.readers.registry import stored_sources
from ..settings import clock, notes, paths, places, spool
from ..settings.config import load_config
from ..settings.errors import TokenOpsError

Change = Literal["settings", "sources", "lake", "notes", "pings"]
TICK_MS, STEP_MS = 1000, 100
REPLAN_SECONDS = 60  # an agent's own settings can move its transcripts
MOST_TICKS_UNWATCHED = 900
MOST_POLLED = 16
# Bookkeeping, much of which an answer writes itself.
IGNORED = re.compile(r"[/\\](_state|snapshots|statusline|daemon\.log)([/\\]|$)|\.(tmp|lock)$")
log = logging.getLogger("tokenops")


class _Plan(NamedTuple):
    sources: tuple[str, ...] = ()
    lake: str = ""
    sidecars: tuple[str, ...] = ()

    def folders(self) -> set[str]:
        return set(filter(os.path.isdir, (*self.sources, self.lake, str(paths.data_dir()))))

    def single_files(self) -> list[list[int]]:
        """A database is polled: its folder holds much else, and reading it writes there."""
        files = filter(os.path.isfile, self.sources)
        return [notes.version(path + end)[:2] for path in files for end in ("", *self.sidecars)]


class _Lately:
    """The paths that changed last, which are polled as well as watched.

    The system drops events when a busy machine lets their queue fill, and sends none from a new
    folder until that is watched too.
    """

    def __init__(self) -> None:
        self._versions: dict[str, list[int]] = {}

    def changed(self, reported: Iterable[str]) -> bool:
        before = self._versions
        newest_first = dict.fromkeys([*reported, *before])
        self._versions = {path: notes.version(path) for path in [*newest_first][:MOST_POLLED]}
        return self._versions != before


class _Pings:
    """Tells the writes that MCP's pings cause: to their spool file, and once more to the lake.

    If that write to the lake holds other turns too, their own files have told of them.
    """

    def __init__(self) -> None:
        self._unstored = False

    def among(self, changed: list[str], plan: _Plan) -> set[str]:
        spooled = {path for path in changed if path.endswith(spool.PINGS)}
        turns = os.path.join(plan.lake, "turns")
        stored = {path for path in changed if path.startswith(turns)}
        if not (spooled or self._unstored):
            return set()
        self._unstored = bool(spooled) or not stored
        return spooled | stored


def settings_version() -> list[int]:
    config = places.config_file()
    return notes.version(config) + notes.version(os.path.dirname(config) + "/pricing.yaml")


async def changes() -> AsyncGenerator[Change]:
    plan, settings, pause = _Plan(), settings_version(), 1
    lately, pings = _Lately(), _Pings()
    while True:
        plan = await asyncio.to_thread(_plan, plan)
        planned, folders, files = clock.stopwatch(), plan.folders(), None
        roots = tuple(os.path.join(path, "") for path in plan.sources)
        async with aclosing(_batches(folders, pause)) as batches:
            async for batch in batches:
                if of_pings := pings.among(batch, plan):
                    yield "pings"
                changed = [path for path in batch if path not in of_pings]
                # The first tick counts as a change: it covers the time before the watch began.
                before, files = files, plan.single_files()
                written = [path for path in changed if path.startswith(roots)]
                ours = [path for path in changed if not IGNORED.search(path)]
                if lately.changed(written) or written or before != files:
                    yield "sources"
                elif ours:
                    yield "lake" if any(path.startswith(plan.lake) for path in ours) else "notes"
                if settings != (current := settings_version()):
                    settings = current
                    yield "settings"
                    break
                if plan.folders() != folders:
                    break
                if clock.stopwatch() - planned > REPLAN_SECONDS:
                    planned = clock.stopwatch()
                    if await asyncio.to_thread(_plan, plan) != plan:
                        break
            else:
                pause = min(2 * pause, MOST_TICKS_UNWATCHED)


def _plan(last: _Plan) -> _Plan:
    """Real paths, as a watch reports them. While the config is bad, the last plan holds."""
    with suppress(TokenOpsError, OSError):
        agents = stored_sources()
        return _Plan(
            tuple(os.path.realpath(root) for agent in agents for root in agent.roots()),
            os.path.realpath(load_config().storage.folder),
            tuple(agent.sidecar for agent in agents if agent.sidecar),
        )
    return last


async def _batches(folders: set[str], pause: int) -> AsyncGenerator[list[str]]:
    """The paths that changed, at least once a tick. It ends `pause` ticks after the watch fails."""
    try:
        if folders:
            watch = awatch(
                *set(map(os.path.realpath, folders)),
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
        log.warning("Cannot watch for changes, so new turns may show late: %r", error)
    for _ in range(pause if folders else MOST_TICKS_UNWATCHED):
        await asyncio.sleep(TICK_MS / 1000)
        yield []
