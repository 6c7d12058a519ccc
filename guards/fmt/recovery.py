"""The recovery store: the exact output of each shortened run, and an index that `learn` reads.

The index names a run's program, and none of its arguments.
"""

import os
import time

from ...settings import epoch, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEPT_DAYS, MOST_FILES, MOST_BYTES = 7, 1000, 256 << 20
LONGEST_RUN = 2 << 30  # bytes
INDEXES, INDEX_BYTES, INDEX_DAYS = ("index.old.jsonl", "index.jsonl"), 1 << 20, 90
SUFFIX = ".out"


def folder() -> str:
    return places.data("recovery")


def path(run_id: str) -> str:
    return os.path.join(folder(), run_id + SUFFIX)


def _stamp(at: float) -> str:
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(at))


class Copy:
    """A run's output on disk. Until `keep` it has no name, and ends however the process does."""

    def __init__(self, *, recoverable: bool) -> None:
        self.id, self.size = f"{_stamp(epoch.seconds())}-{os.urandom(6).hex()}", 0
        self._recoverable, self._kept = recoverable, False
        if recoverable:
            places.make_private(folder())
            expire()
        name = os.path.join(folder() if recoverable else places.from_env("TMPDIR", "/tmp"), self.id)
        self._file = _created(name)
        os.unlink(name)

    def add(self, chunk: bytes) -> bool:
        """False if there is no room for all of it."""
        fits = self.size < LONGEST_RUN and _wrote(self._file, chunk)
        self.size += len(chunk) * fits
        return fits

    def read(self, at: int) -> bytes:
        return os.pread(self._file, 1 << 16, at)

    def keep(self) -> bool:
        """Put it in the store, with all that is added later. False if there is no room."""
        if not self._recoverable:
            return True
        try:
            named, at = _created(path(self.id)), 0
        except OSError:
            return False
        self._kept = True
        while (chunk := self.read(at)) and _wrote(named, chunk):
            at += len(chunk)
        if chunk:
            os.close(named)
            self.discard()
        else:
            os.close(self._file)
            self._file = named
        return self._kept

    def discard(self) -> None:
        if self._kept and os.path.exists(path(self.id)):  # `lake forget` may have been first
            os.unlink(path(self.id))
        self._kept = False


def _created(name: str) -> int:
    return places.open_private(name, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND)


def _wrote(file: int, chunk: bytes) -> bool:
    try:
        return os.write(file, chunk) == len(chunk)
    except OSError:
        return False


def outputs() -> list[str]:
    """The ids of the stored runs, newest first."""
    names = os.listdir(folder()) if os.path.isdir(folder()) else []
    return sorted((n.removesuffix(SUFFIX) for n in names if n.endswith(SUFFIX)), reverse=True)


def expire() -> None:
    """The newest run stays however large, or it could never be recovered."""
    oldest, total = _stamp(epoch.seconds() - KEPT_DAYS * epoch.DAY), 0
    for at, run_id in enumerate(outputs()):
        try:
            size = os.path.getsize(path(run_id))
            if run_id < oldest or at >= MOST_FILES or (at and total + size > MOST_BYTES):
                os.unlink(path(run_id))
            else:
                total += size
        except OSError:
            continue  # another process was first


def older_than(before: float | None) -> list[str]:
    """With no time, every run."""
    return [run_id for run_id in outputs() if before is None or run_id < _stamp(before)]


def erase(before: float | None) -> None:
    """The runs before a time, and their lines in the index."""
    later = [] if before is None else [each for each in index() if each["ts"] >= before]
    indexes = (os.path.join(folder(), name) for name in INDEXES)
    for name in filter(os.path.exists, (*map(path, older_than(before)), *indexes)):
        os.unlink(name)
    for each in later:
        note(**each)


def note(**record: object) -> None:
    import json

    old, current = (os.path.join(folder(), name) for name in INDEXES)
    if places.append(current, json.dumps({"ts": int(epoch.seconds()), **record})) > INDEX_BYTES:
        os.replace(current, old)


def index(where: str | None = None) -> "list[dict[str, Any]]":
    """The recent records, oldest first."""
    from ...settings import notes

    text = b"".join(notes.content(os.path.join(where or folder(), name)) for name in INDEXES)
    oldest = epoch.seconds() - INDEX_DAYS * epoch.DAY
    found = map(notes.parsed, filter(None, text.splitlines()))
    return [each for each in found if type(each.get("ts")) is int and each["ts"] >= oldest]
