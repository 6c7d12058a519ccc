"""Find a session's transcripts, and read one again for its text, which is never stored."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress

from .discovery import File, find_files
from .readers.agent import Position
from .readers.blocks import UNREADABLE
from .readers.known import AGENTS
from .readers.lines import file_stem
from .readers.registry import configured_agents
from .readers.rows import Rows

# What a file's path tells of its session: the id, or its first eight characters.
SESSION_IN_PATH: dict[str, Callable[[str], str]] = {
    "claude-code": file_stem,
    "codex": lambda path: file_stem(path)[-36:],
    "opencode": lambda path: os.path.basename(os.path.dirname(path)),
    "gemini-cli": lambda path: file_stem(path)[-8:],
    "pi": lambda path: file_stem(path).partition("_")[2],
}
Named = defaultdict[tuple[str | None, str | None], list[File]]


class AllFoundError(Exception):
    """Stops a reader that has yielded all it was opened for."""


def files_by_session(harnesses: Collection[str | None]) -> Named:
    """By harness and what the path tells of the session. A database, which holds many, has None."""
    named: Named = defaultdict(list)
    files, _ = find_files(agent for agent in configured_agents() if agent.harness in harnesses)
    for file in files:
        session = None if file.path == file.root else SESSION_IN_PATH[file.harness](file.path)
        named[file.harness, session].append(file)
    return named


def read_again(file: File, rows: Rows) -> None:
    """For the hooks set on `rows`. A failure is passed over: reading the tables has warned."""
    rows.path, rows.root = file.path, file.root
    with suppress(AllFoundError, sqlite3.Error, *UNREADABLE):
        AGENTS[file.harness].read(rows, Position())
