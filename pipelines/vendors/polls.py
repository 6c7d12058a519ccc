"""How each source's last poll went, kept for every process, and when it may be asked again."""

from collections.abc import Generator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from ...settings import clock, notes, places
from ...settings.files import locked, write_file
from ...settings.thresholds.windows import STALE_AFTER
from .choices import choices
from .names import name_of
from .outcome import Figure

ANSWERED = ("ok", "empty")
ABSENT = ("not_installed", "unrecognised")  # nothing is there to read, which is no fault
EXPIRED = "expired"  # the app whose sign-in it is has been idle, which is no fault either
NEEDS_USER = ("refused", "challenge", "signed_out")  # asking again will not help


class Poll(msgspec.Struct, omit_defaults=True):
    tag: str
    label: str
    credential: str  # a hash, to notice a new one
    account: str
    every_seconds: float
    asked_at: datetime
    next_at: datetime
    state: str = "waiting"
    detail: str = ""
    failures: int = 0
    good_at: datetime | None = None  # of `figures`, which a failure leaves standing
    figures: list[Figure] = []
    stored_at: datetime | None = None
    stored: list[str] = []  # hashes of what the lake last got


def path() -> Path:
    return Path(places.data("vendors", "polls.json"))


def load() -> dict[str, Poll]:
    """A damaged file costs one early poll."""
    try:
        return msgspec.json.decode(notes.content(str(path())), type=dict[str, Poll])
    except msgspec.DecodeError:
        return {}


@contextmanager
def editing() -> Generator[dict[str, Poll]]:
    with locked(path()):
        yield (polls := load())
        write_file(path(), msgspec.json.encode(polls))


def vendor_faults() -> list[dict[str, str | int | None]]:
    """The sources that are on, and were refused or have given nothing for too long."""
    now, known = clock.now(), load()
    read = {name_of(poll.tag) for poll in known.values() if poll.state in ANSWERED}
    return [
        {
            "source": poll.tag,
            "name": name_of(poll.tag),
            "label": poll.label,
            "state": poll.state,
            "detail": poll.detail,
            "age_seconds": poll.good_at and int((now - poll.good_at).total_seconds()),
        }
        for _, poll in sorted(known.items())
        if poll.state not in (*ABSENT, EXPIRED) and _overdue(poll, now) and choices(poll.tag).on
        if not (poll.state == "signed_out" and name_of(poll.tag) in read)  # by its session
    ]


def _overdue(poll: Poll, now: datetime) -> bool:
    if poll.state in NEEDS_USER:
        return True
    if not poll.good_at:
        return poll.failures > 1
    return now - poll.good_at > max(STALE_AFTER, 2 * timedelta(seconds=poll.every_seconds))
