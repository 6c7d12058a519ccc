"""What a reader module declares about its agent."""

from collections.abc import Callable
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
    read: Callable[[Rows, Position], Position]
    version: int = 2  # raise it when a fix changes the rows, and stored files are read again
    sidecar: str = ""  # the suffix of a second file that holds a file's newest data
