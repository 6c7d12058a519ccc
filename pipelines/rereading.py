"""Read one transcript again for its text, which is never stored."""

import sqlite3
from contextlib import suppress

from .discovery import File
from .readers.agent import Position
from .readers.blocks import UNREADABLE
from .readers.registry import AGENTS
from .readers.rows import Rows


class AllFoundError(Exception):
    """Stops a reader that has yielded all it was opened for."""


def read_again(file: File, rows: Rows) -> None:
    """For the hooks set on `rows`. A failure is passed over: reading the tables has warned."""
    rows.path, rows.root = file.path, file.root
    with suppress(AllFoundError, sqlite3.Error, *UNREADABLE):
        AGENTS[file.harness].read(rows, Position())
