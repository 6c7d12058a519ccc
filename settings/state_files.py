"""Small state as typed JSON. What is missing or damaged reads as None, and costs only itself."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from . import notes, places

T = TypeVar("T")
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


def read_state(path: str | os.PathLike[str], shape: type[T]) -> T | None:
    return _decoded(notes.content(os.fspath(path)), shape)


def converted(value: object, shape: type[T]) -> T | None:
    """For a part of a note, which guards keep as plain data."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, shape)
    return None


def each_line(name: str, shape: type[T]) -> Iterator[T | None]:
    """Of a file in the data folder."""
    with suppress(FileNotFoundError, NotADirectoryError), open(places.data(name), "rb") as file:
        yield from (_decoded(line, shape) for line in file.read().splitlines() if line.strip())


def read_lines(name: str, shape: type[T]) -> list[T]:
    return [line for line in each_line(name, shape) if line is not None]


def append_line(name: str, line: msgspec.Struct) -> None:
    """One write of one line, so that several terminals can append at once."""
    places.make_private(places.data())
    with open(places.data(name), "a+b", opener=places.open_private) as file:
        file.seek(max(file.tell() - 1, 0))
        torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * torn + msgspec.json.encode(line) + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _decoded(data: bytes, shape: type[T]) -> T | None:
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        return msgspec.json.decode(data, type=shape)
    return None
