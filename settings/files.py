"""Private, atomic writes, and the locks that writers take turns by."""

import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import TokenOpsError
from .paths import tilde
from .places import make_private, open_private

LOCK_SECONDS = 30


def private_folder(folder: Path) -> Path:
    """Make the folder and its missing parents, for this user only."""
    make_private(str(folder))
    return folder


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Generator[BinaryIO]:
    """A stream whose bytes replace the file only once they are all on disk.

    A link is followed and an existing mode kept; a new file is private from its creation.
    """
    path = Path(os.path.realpath(path))
    private_folder(path.parent)
    draft = private_folder(scratch or path.parent) / f".{path.name}.{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb", opener=open_private) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
        _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def holding(lock: Path, busy: str, seconds: float = LOCK_SECONDS) -> Generator[None]:
    """`busy` is the error for a lock that stays taken."""
    from filelock import FileLock, Timeout

    private_folder(lock.parent)
    try:
        with FileLock(lock, timeout=seconds, mode=0o600):
            yield
    except Timeout:
        raise TokenOpsError(busy) from None


@contextmanager
def locked(path: Path, busy: str = "") -> Generator[None]:
    """Take turns with other writers of the file, through a lock beside it."""
    busy = busy or f"Another program is changing {tilde(path)}. Try again."
    try:
        with holding(path.with_name(f".{path.name}.lock"), busy):
            yield
    except OSError as error:
        place = tilde(error.filename or path)
        raise TokenOpsError(f"Cannot write {place}: {error.strerror}.") from None


def write_file(path: Path, data: bytes, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as stream:
        stream.write(data)


def _sync_folder(folder: Path) -> None:
    """Without this a power cut could keep a later rename and lose this one."""
    with suppress(OSError):  # Windows cannot open a folder, and need not
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
