"""The time. Only this module and `epoch` read a clock."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from . import epoch


@dataclass(frozen=True, slots=True)
class Window:
    """A span of time that holds `since` and stops short of `until`."""

    since: datetime
    until: datetime


def now() -> datetime:
    return datetime.fromtimestamp(epoch.seconds(), UTC)


def last_days(days: int) -> Window:
    until = now()
    return Window(until - timedelta(days=days), until)


def oldest_mtime_ns(since: datetime) -> int:
    """A file last changed before this time holds nothing from `since` on."""
    pinned_ahead = max(0.0, now().timestamp() - time.time())
    skew = 86_400  # network drives and FAT stamp files by another clock or zone
    return int((since.timestamp() - pinned_ahead - skew) * 1e9)


def stopwatch() -> float:
    """Seconds from an arbitrary start, for measuring how long something takes."""
    return epoch.stopwatch()


def real_seconds() -> float:
    """The wall clock, which TOKENOPS_NOW does not pin and which runs on during sleep."""
    return time.time()


def no_later_than_real() -> datetime:
    """The time for deleting by: a clock pinned ahead must not make anything old."""
    return min(now(), datetime.now(UTC))
