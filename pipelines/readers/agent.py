"""What is declared about an agent, and where a read of its file stopped."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from .rows import Rows


class Position(Struct, array_like=True, frozen=True):
    """Where a read stopped, and what the reader must remember to go on from there."""

    offset: int = 0
    fingerprint: int = 0  # of the bytes before `offset`, to notice a rewritten file
    state: bytes = b""
    understood: bool = False


class Agent(NamedTuple):
    harness: str
    label: str
    source: str
    roots: Callable[[], list[Path]]  # folders to search, or single files
    pattern: str  # a regular expression, searched for in a file's path
    reader: str  # the module of this folder that has its `read`
    version: int = 2  # raise it when a fix changes the rows, and stored files are read again
    sidecar: str = ""  # the suffix of a second file that holds a file's newest data

    def read(self, rows: Rows, start: Position) -> Position:
        return import_module(f".{self.reader}", __package__).read(rows, start)
