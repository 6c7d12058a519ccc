"""Find the agents' files."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from .readers.agent import Agent

FaultKind = Literal["damaged", "oversized", "unreadable", "unknown"]


class File(NamedTuple):
    harness: str
    root: str
    path: str
    size: int
    changed_ns: int


class Fault(NamedTuple):
    """Something that was passed over. It never costs more than itself."""

    kind: FaultKind
    path: str
    times: int = 1
    reason: str = ""


def find_files(agents: Iterable[Agent]) -> tuple[list[File], list[Fault]]:
    files: list[File] = []
    faults: list[Fault] = []
    for agent in agents:
        seen: set[tuple[int, int]] = set()  # a link can loop, or lead to one file twice
        wanted = re.compile(agent.pattern)
        for root in map(str, agent.roots()):
            for path, status in _walk(root, wanted, seen, faults):
                size, changed = status.st_size, status.st_mtime_ns
                if agent.sidecar and path == root:
                    with suppress(OSError):
                        log = os.stat(os.path.realpath(path) + agent.sidecar)
                        size, changed = size + log.st_size, max(changed, log.st_mtime_ns)
                if size:
                    files.append(File(agent.harness, root, path, size, changed))
    plain = {file.path for file in files}  # while a file is being compressed, both exist
    return [f for f in files if not (f.path.endswith(".zst") and f.path[:-4] in plain)], faults


def _walk(
    root: str, wanted: re.Pattern[str], seen: set[tuple[int, int]], faults: list[Fault]
) -> Iterator[tuple[str, os.stat_result]]:
    pending = [(root, False)]
    while pending:
        path, plain_folder = pending.pop()
        try:
            status = None if plain_folder else os.stat(path)  # only a link can lead back
            if status and status.st_ino:
                if (identity := (status.st_dev, status.st_ino)) in seen:
                    continue
                seen.add(identity)
            if status is None or stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as entries:
                    found = [
                        (entry.path, plain)
                        for entry in entries
                        if (plain := entry.is_dir(follow_symlinks=False))
                        or wanted.search(entry.path)
                        or _is_folder(entry)
                    ]
                pending += sorted(found, reverse=True)
            elif stat.S_ISREG(status.st_mode):
                yield path, status
            else:  # opening a pipe or a device could wait for ever
                faults.append(Fault("unreadable", path, reason="Not a regular file"))
        except ValueError:  # from an agent's settings
            faults.append(Fault("unreadable", path.replace("\0", "?"), reason="Not a valid path"))
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR) or os.path.islink(path):
                faults.append(Fault("unreadable", path, reason=error.strerror or ""))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False
