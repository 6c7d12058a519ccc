"""The clock as plain numbers, for guards, which have no time to import `clock`."""

import os
import time

DAY = 86_400


def pinned() -> float | None:
    """The time that TOKENOPS_NOW gives."""
    if not (text := os.environ.get("TOKENOPS_NOW")):
        return None
    from datetime import datetime

    from .errors import UsageError

    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise UsageError(
            f"TOKENOPS_NOW is {text!r}. Give an RFC 3339 time such as 2027-01-02T09:30:00Z."
        )
    return moment.timestamp()


def seconds() -> float:
    return time.time() if (at := pinned()) is None else at


def stopwatch() -> float:
    """Seconds from an arbitrary start, for measuring how long something takes."""
    return time.monotonic()


def stamp() -> int:
    """A number that grows with real time, even while the clock is pinned."""
    return time.time_ns()
