"""Rows for the spool, written by a thread so that no request waits for a disk."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ...settings import clock, epoch, paths, spool
from ...settings.sections.providers import SOURCE, UNKNOWN_USAGE
from ...settings.sign_ins import account_at
from .callers import Caller
from .limits import Limit, limits_in

GATHER_SECONDS, RETRY_SECONDS = 0.05, 2
MOST_ROWS = 100_000  # held while the disk refuses them
READING_SECONDS = 60  # between readings of one limit, unless a plan's window has moved
FOLDERS = {"claude-code": paths.claude_dir, "codex": paths.codex_dir}
log = logging.getLogger("tokenops")


class Recorder:
    def __init__(self) -> None:
        self.rows: deque[Callable[[], None]] = deque()  # each writes one
        self.account = cache(_account)
        self.writer: asyncio.Task[None] | None = None
        self.closing = asyncio.Event()
        self.last_read: dict[object, tuple[float, float]] = {}

    def turn(self, provider: str, caller: Caller, turn: dict[str, Any]) -> None:
        told = {"credential": caller.credential, "execution_id": caller.execution_id}
        self._add("turns", provider, caller, turn | told | {"provider": provider})

    def unknown(self, provider: str, caller: Caller, **detail: object) -> None:
        """For a response that did not say all that it used. Zero is not what it used."""
        text = json.dumps(detail | {"execution_id": caller.execution_id})
        event = {"kind": UNKNOWN_USAGE, "target": provider, "detail": text}
        self._add("events", provider, caller, event)

    def readings(self, provider: str, caller: Caller, headers: Mapping[str, str]) -> None:
        for limit in limits_in(headers, provider):
            if self._is_news(limit, caller):
                self._add("readings", provider, caller, limit._asdict())

    def _is_news(self, limit: Limit, caller: Caller) -> bool:
        key = caller.harness, limit.provider, limit.kind, limit.series, limit.window_minutes
        now = clock.stopwatch()
        due, used = self.last_read.get(key, (now, 0))
        if now < due and (limit.kind != "window" or used == limit.used_percent):
            return False
        self.last_read[key] = (now + READING_SECONDS, limit.used_percent)
        return True

    def _add(self, table: str, provider: str, caller: Caller, row: dict[str, Any]) -> None:
        session = caller.session_id or caller.execution_id or f"{provider}-{clock.now():%F}"
        whose = {
            "at": int(epoch.seconds() * 1000),
            "source": SOURCE,
            "harness": caller.harness,
            "session_id": session,
            "subagent_id": caller.agent_id,
            "workflow_id": caller.workflow_id,
        }
        self.later(lambda: spool.append(table, account=self.account(caller.harness), **row | whose))

    def later(self, write: Callable[[], None]) -> None:
        if len(self.rows) < MOST_ROWS:
            self.rows.append(write)
        if self.writer is None or self.writer.done():
            self.writer = asyncio.create_task(self._keep_writing())

    async def _keep_writing(self) -> None:
        wait = GATHER_SECONDS
        while self.rows:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closing.wait(), wait)
            try:
                await asyncio.to_thread(self._write)
                wait = GATHER_SECONDS
            except OSError as error:
                if self.closing.is_set():
                    return log.error("The proxy lost %d rows: %s", len(self.rows), error)
                if wait != RETRY_SECONDS:
                    log.warning("The proxy holds its rows until it can write them: %s", error)
                wait = RETRY_SECONDS
        return None

    def _write(self) -> None:
        self.account.cache_clear()
        while self.rows:
            self.rows[0]()
            self.rows.popleft()

    async def close(self) -> None:
        self.closing.set()
        if self.writer:
            await self.writer


def _account(harness: str) -> str:
    """An agent's calls are its account's, so that its plan does not show twice."""
    return account_at(harness, str(FOLDERS[harness]())) if harness in FOLDERS else ""
