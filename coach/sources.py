"""Where a session's turns are, by client. A reader loads only for its own client."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..guards.calls import CLAUDE_CODE, CODEX, OPENCODE, Call
from ..pipelines.readers.agent import Position
from ..pipelines.readers.rows import Rows

HEADER_BYTES = 1 << 20


class Source(NamedTuple):
    path: str
    root: str
    read: Callable[[Rows, Position], Position] | None  # None for another session's file


def sources_of(call: Call, foreign: Container[str]) -> Iterator[Source]:
    """`foreign` holds the files already found to be another session's."""
    if call.client == OPENCODE:
        yield from _opencode(call.session)
    elif call.transcript and call.client == CLAUDE_CODE:
        yield from _claude_code(call.transcript)
    elif call.transcript and call.client == CODEX:
        yield from _codex(call.transcript, call.session, foreign)


def _claude_code(transcript: str) -> Iterator[Source]:
    from ..pipelines.readers.claude_code import read

    yield Source(transcript, "", read)
    for path in _below(os.path.join(transcript.removesuffix(".jsonl"), "subagents")):
        if path.endswith((".jsonl", ".jsonl.record")):
            yield Source(path, "", read)


def _codex(transcript: str, session: str, foreign: Container[str]) -> Iterator[Source]:
    """A subagent's rollout is filed by the day it began, and its first line names the session."""
    from ..pipelines.readers import known

    root = str(known.CODEX.roots()[0])
    yield Source(transcript, root, known.CODEX.read)
    name = os.path.basename(transcript)
    day = os.path.join(root, *name.removeprefix("rollout-")[:10].split("-"))
    for path in _below(root, from_folder=day):
        if path.endswith(".jsonl") and os.path.basename(path) != name and path not in foreign:
            with suppress(OSError), open(path, "rb") as rollout:
                if (header := rollout.readline(HEADER_BYTES)).endswith(b"\n"):
                    yield Source(
                        path, root, known.CODEX.read if session.encode() in header else None
                    )


def _opencode(session: str) -> Iterator[Source]:
    from ..pipelines.readers import known, opencode

    *databases, messages = known.OPENCODE.roots()
    for database in dict.fromkeys(map(str, databases)):
        yield Source(database, database, partial(opencode.read_database, only=session))
    for folder in opencode.message_folders(messages, session):
        yield from (Source(path, str(messages), opencode.read) for path in _below(str(folder)))


def _below(root: str, from_folder: str = "") -> Iterator[str]:
    """Its files in order, without the folders that sort before `from_folder`."""
    for folder, below, names in os.walk(root):
        paths = {name: os.path.join(folder, name) for name in below}
        below[:] = sorted(name for name, path in paths.items() if path >= from_folder[: len(path)])
        yield from (os.path.join(folder, name) for name in sorted(names))
