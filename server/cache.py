"""Answers kept until something changes, and for a moment after, while they are made again."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..settings import clock

LASTS_SECONDS = 30  # windows end now, and so move with the clock
GRACE_SECONDS = 1.2
HOT_SECONDS = 10  # an answer asked for twice within this time is renewed unasked
SLOW_SECONDS = 0.5  # unless it takes longer than this, as other questions would wait for it
MOST_KEPT = 64


class _Try:
    """One working-out of an answer."""

    task: "asyncio.Task[Any]"
    began, stale_at = math.inf, math.inf  # while it waits its turn, no change can outdate it
    took = 0.0
    counts_pings = False

    def good(self, now: float, grace: float = 0) -> bool:
        return self.began == math.inf or self.began <= now < self.stale_at + grace


@dataclass
class _Slot:
    make: Callable[[], Awaitable[Any]]
    counts_pings: bool
    done: _Try | None = None
    latest: _Try | None = None
    asked: float = -math.inf
    hot_until: float = -math.inf

    @property
    def quick(self) -> bool:
        return self.done is not None and self.done.took <= SLOW_SECONDS


class Cache:
    def __init__(self, turn: asyncio.Lock, now: Callable[[], float] = clock.real_seconds) -> None:
        self._turn, self._now = turn, now
        self._slots: dict[str, _Slot] = {}  # the least recently asked for first
        self._pending: set[_Try] = set()

    async def get(
        self, key: str, make: Callable[[], Awaitable[Any]], *, counts_pings: bool = False
    ) -> Any:
        now = self._now()
        self._slots[key] = slot = self._slots.pop(key, None) or _Slot(make, counts_pings)
        # One in use is served while it is being made again, as waiting would gain little.
        renewing = now < slot.hot_until and (slot.quick or slot.latest in self._pending)
        grace = LASTS_SECONDS if renewing else GRACE_SECONDS
        if slot.done and now - slot.asked < HOT_SECONDS:
            slot.hot_until = now + HOT_SECONDS
        slot.asked = now
        if len(self._slots) > MOST_KEPT:
            del self._slots[next(iter(self._slots))]
        if slot.done and slot.done.good(now, grace):
            if not slot.done.good(now):
                self._renewal(slot, now)
            return slot.done.task.result()
        return await asyncio.shield(self._renewal(slot, now))  # other callers share it

    async def renew_hot(self) -> None:
        for slot in list(self._slots.values()):
            now = self._now()
            if now < slot.hot_until and slot.quick and slot.done and not slot.done.good(now):
                with suppress(Exception):  # whoever asks next gets the error
                    await asyncio.shield(self._renewal(slot, now))

    def outdate(self, *, only_pings: bool = False) -> None:
        now = self._now()
        for each in (*self._pending, *(slot.done for slot in self._slots.values())):
            if each and (each.counts_pings or not only_pings):
                each.stale_at = min(each.stale_at, now)

    def drop(self) -> None:
        self._slots.clear()

    async def close(self) -> None:
        tasks = [each.task for each in self._pending]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _renewal(self, slot: _Slot, now: float) -> "asyncio.Task[Any]":
        if slot.latest in self._pending and slot.latest and slot.latest.good(now, GRACE_SECONDS):
            return slot.latest.task
        slot.latest = attempt = _Try()
        attempt.counts_pings = slot.counts_pings
        attempt.task = asyncio.create_task(self._work(slot, attempt))
        attempt.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._pending.add(attempt)
        return attempt.task

    async def _work(self, slot: _Slot, attempt: _Try) -> Any:
        try:
            async with self._turn:
                attempt.began = self._now()
                attempt.stale_at = attempt.began + LASTS_SECONDS
                value = await slot.make()
            slot.done, attempt.took = attempt, self._now() - attempt.began
            return value
        except Exception:
            slot.done = None  # it would hide the failure
            raise
        finally:
            self._pending.discard(attempt)
