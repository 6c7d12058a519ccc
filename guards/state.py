"""What a hook remembers between calls: one small JSON note per name and key, such as a session.

    with state.Editing("read-guard", call.session) as note:
        note["reads"] = note.get("reads", 0) + 1

A note that is missing or damaged is empty. One that cannot be locked or saved raises OSError.
"""

import json
import os
import sys
import time

from ..settings import epoch, notes, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEPT = 512  # notes of one name
PATIENCE_SECONDS = 4  # clients give a hook ten


def path(name: str, key: str) -> str:
    return places.data("hooks", name, f"{notes.digest(key)}.json")


def read(name: str, key: str) -> "dict[str, Any]":
    """It needs no lock, since a note is replaced whole."""
    return notes.read(path(name, key))


class Editing:
    """The note, held against every other hook, and saved at the end if it was changed."""

    def __init__(self, name: str, key: str) -> None:
        self.path = path(name, key)
        # Keys share 16 locks, because a lock file can never safely be deleted.
        self.lock_path = places.data("hooks", "locks", f"{name}-{notes.digest(key)[0]}")

    def __enter__(self) -> "dict[str, Any]":
        places.make_private(os.path.dirname(self.lock_path))
        self.lock = os.open(self.lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        give_up_at = epoch.stopwatch() + PATIENCE_SECONDS
        while not _took(self.lock):
            if epoch.stopwatch() > give_up_at:
                os.close(self.lock)
                raise TimeoutError(f"Another hook holds {self.lock_path}.")
            time.sleep(0.003)
        self.saved = notes.content(self.path)
        self.note = notes.parsed(self.saved)
        return self.note

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure and json.dumps(self.note).encode() != (self.saved or b"{}"):
                notes.write(self.path, self.note, KEPT)
        finally:
            os.close(self.lock)


def _took(lock: int) -> bool:
    """The system lets go when the process ends, however it ends. `filelock` loads too slowly."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
