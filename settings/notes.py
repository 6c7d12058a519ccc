"""Small JSON files that can be lost without harm. Quick to import, and to write: no fsync."""

import json
import os
from stat import S_ISREG

from .places import make_private, open_private

try:
    from _blake2 import blake2b  # hashlib would load OpenSSL first, which takes 3 ms
except ImportError:
    from hashlib import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_BYTES = 256 << 20


def digest(*facts: object) -> str:
    return blake2b(repr(facts).encode(), digest_size=12).hexdigest()


def content(path: str, most: int = LARGEST_BYTES) -> bytes:
    """Empty if the file cannot be read, is too large, or is a pipe, which could block for ever."""
    try:
        if not S_ISREG((status := os.stat(path)).st_mode) or status.st_size > most:
            return b""
        with open(path, "rb", buffering=0) as stream:
            return stream.readall()
    except (OSError, ValueError):
        return b""


def version(path: str) -> list[int]:
    """Something that differs once the file has been written again."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return []
    return [status.st_mtime_ns, status.st_size, status.st_ino]


def parsed(data: bytes) -> "dict[str, Any]":
    """Empty for anything but a JSON object."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def read(path: str) -> "dict[str, Any]":
    return parsed(content(path))


def in_folder(folder: str) -> list[str]:
    """The paths of its notes, without the drafts of those being written."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(".json")]


def write(path: str, note: "dict[str, Any]", keep: int) -> None:
    """Atomic. A new note pushes the oldest out of its folder, which holds `keep` at most."""
    if not os.path.exists(path):
        make_room(os.path.dirname(path), keep)
    draft = f"{path}.{os.getpid()}.tmp"
    with open(draft, "wb", opener=open_private) as stream:
        stream.write(json.dumps(note).encode())
    os.replace(draft, path)


def make_room(folder: str, keep: int) -> None:
    """For one more file. A quarter goes at once, so that few writes pay for it."""
    make_private(folder)
    if len(names := os.listdir(folder)) >= keep:
        oldest_first = sorted((os.path.join(folder, name) for name in names), key=version)
        for path in oldest_first[: len(names) - keep * 3 // 4]:
            try:
                os.unlink(path)
            except OSError:
                continue  # another process was first
