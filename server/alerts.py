"""Desktop alerts as a window runs low and when it resets, each given once."""

import asyncio
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from ..reports.plans.window_words import left, wait
from ..reports.words import printable
from ..settings import daemon
from ..settings.files import write_file
from ..settings.sections.alerts import LEFT_PERCENTS
from ..settings.state_files import read_state
from ..wiring import desktop
from .answers import Answers

TOLD = "alerts.json"
JITTER = timedelta(minutes=10)
NEWS = timedelta(days=1)  # an older reset is not worth a word
REMEMBERED = timedelta(days=45)
LONGEST_REST = timedelta(minutes=15)  # a network drive tells of no change


class Window(Struct, frozen=True):
    """What is needed of `plan windows`, whose own classes would load Polars."""

    provider: str
    account: str | None
    seat: str
    name: str
    used_percent: float | None  # None once it has reset
    opened_at: datetime | None
    resets_at: datetime | None
    runs_out_at: datetime | None

    @property
    def key(self) -> tuple[str, str | None, str]:
        return self.provider, self.account, self.name

    @property
    def level(self) -> int:
        """How many of the marks it has fallen to."""
        return sum((self.used_percent or 0) >= 100 - mark for mark in LEFT_PERCENTS)


class Reading(Struct, frozen=True):
    now: datetime
    windows: list[Window]


class Told(Struct):
    """An instance of a window that has alerted."""

    window: Window
    at: datetime
    level: int = 0
    reset: bool = False

    def is_of(self, window: Window) -> bool:
        ours, theirs = self.window.opened_at, window.opened_at
        if self.window.key != window.key or window.used_percent is None:
            return False
        if ours and theirs:
            return abs(ours - theirs) < JITTER
        return window.level > 0 and not self.reset  # with no times, only a fall shows a reset


async def check(answers: Answers) -> datetime:
    """With no new reading, only a reset can be news."""
    reading = msgspec.json.decode(await answers.report("plan windows", {"last": 1}), type=Reading)
    await asyncio.to_thread(announce, reading)
    resets = (each.resets_at for each in reading.windows)
    return min([reading.now + LONGEST_REST, *(at for at in resets if at and at > reading.now)])


def announce(reading: Reading) -> None:
    """What could not be shown is not noted, and so is tried again while it holds."""
    path = daemon.file(TOLD)
    told = read_state(path, list[Told]) or []
    told = [each for each in told if reading.now - each.at < REMEMBERED]
    for title, body in _news(reading, told):
        desktop.notify(printable(title), body)
        write_file(path, msgspec.json.encode(told))


def _news(reading: Reading, told: list[Told]) -> Iterator[tuple[str, str]]:
    """Each alert that is due, noted in `told` as it is yielded."""
    now, current = reading.now, {window.key: window for window in reading.windows}
    for each in told:
        window, due = current.get(each.window.key), each.window.resets_at
        if each.reset or (window and each.is_of(window)):
            continue
        if (window or (due and due <= now)) and now - (due or now) < NEWS:
            each.reset = True
            used = window and window.used_percent
            yield (
                f"{_subject(each.window)} has reset",
                f"{left(used)}." if used else "You can use it again.",
            )
    for window in reading.windows:
        known = next((each for each in told if each.is_of(window)), None)
        if window.level > (known.level if known else 0):
            if not known:
                told.append(known := Told(window, now))
            known.level = window.level
            yield _low(window, now)


def _subject(window: Window) -> str:
    return f"{window.seat} · {window.name}"


def _low(window: Window, now: datetime) -> tuple[str, str]:
    used, resets, out = window.used_percent or 0, window.resets_at, window.runs_out_at
    title = _subject(window) + (" is used up" if used >= 100 else f" has {left(used)}")
    body = f"Resets in {wait((resets - now).total_seconds())}." if resets else "Reset unknown."
    pace = f" At this pace it runs out in {wait((out - now).total_seconds())}." if out else ""
    return title, body + pace
