"""The only module that reads a clock."""

import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from .errors import UsageError


@dataclass(frozen=True, slots=True)
class Window:
    """A span of time that holds `since` and stops short of `until`."""

    since: datetime
    until: datetime


def now() -> datetime:
    pinned = os.environ.get("TOKENOPS_NOW")
    if not pinned:
        return datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(pinned.upper())
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise UsageError(
            f"TOKENOPS_NOW is {pinned!r}. Give an RFC 3339 time such as 2027-01-02T09:30:00Z."
        )
    return moment.astimezone(UTC)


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
    return time.monotonic()


def stamp() -> int:
    """A number that grows with real time, even while the clock is pinned."""
    return time.time_ns()
