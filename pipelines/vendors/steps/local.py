"""Answers that need no network."""

import os
import re
import sqlite3
from contextlib import suppress
from pathlib import Path

from ..app_logins import selected
from ..exchange import MOST_BYTES, Answer, Call
from ..outcome import Failure

TAIL_BYTES = 1 << 20


async def nothing(call: Call) -> Answer:
    """For a request that only judges or names what earlier ones brought."""
    return Answer.of(call.source.label, {})


async def texts(call: Call) -> Answer:
    """The text of each of `files` that is there, in their order."""
    found: list[str] = []
    for name in call.request.args["files"]:
        with suppress(OSError):
            found.append(_tail(Path.home() / name))
    return Answer.of(call.source.label, found)


async def sqlite_value(call: Call) -> Answer:
    """The JSON that `query` selects. No row is an empty object."""
    path = _newest(call)
    try:
        value = selected(path, call.request.args["query"]) or "{}"
    except sqlite3.Error as error:
        raise Failure("unreadable", f"{path.name} failed: {type(error).__name__}") from None
    return Answer(path.name, re.sub("[\0-\x1f\ufeff]", "", value).encode())


async def ide_files(call: Call) -> Answer:
    """`<maker>/<IDE>/options/<file>` of the IDE that was used last, and the end of its log."""
    path, log = _newest(call), ""
    for place in call.request.args["logs"]:
        with suppress(OSError):
            log += _tail(Path.home() / place.format(maker=path.parts[-4], ide=path.parts[-3]))
    try:
        found = {"xml": _tail(path), "modified": path.stat().st_mtime, "log": log}
    except OSError as error:
        raise Failure("unreadable", f"{path.name} failed: {error.strerror}") from None
    return Answer.of(path.name, found)


def _newest(call: Call) -> Path:
    paths = [path for glob in call.request.args["files"] for path in Path.home().glob(glob)]
    if not (paths := list(filter(os.path.isfile, paths))):
        raise Failure("not_installed", f"{call.source.label} is not installed")
    return max(paths, key=os.path.getmtime)


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        return file.read(MOST_BYTES).decode(errors="replace")
