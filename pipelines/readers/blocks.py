"""A file as blocks of whole lines, in bounded memory."""

import io
import os
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import zstandard

UNREADABLE = (OSError, zstandard.ZstdError)
BLOCK_BYTES = 1 << 18  # stays in the processor's cache while it is searched and decoded
HELD_BYTES = 1 << 24  # a longer line is measured before it is read
LINE_LIMIT_BYTES = 256 << 20
FINGERPRINT_BYTES = 2048
PACKED_BYTES = 1024  # can unpack to 32 MB
MOST_RATIO, ALWAYS_UNPACKED_BYTES = 1000, 512 << 20  # a rollout packs some tens of times


class Block(NamedTuple):
    data: memoryview | None  # None for a line over the limit
    size: int
    finished: bool = True  # False for a last line with no newline


class Unpacked(io.RawIOBase):
    """A Zstandard file's bytes up to any damage, which is raised on closing.

    The library's own stream takes a cut file for a whole one.
    """

    def __init__(self, path: str) -> None:
        self.pieces, self.piece = _unpack(path), io.BytesIO()
        self.failure: zstandard.ZstdError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self.piece.readinto(buffer):
            return size
        try:
            self.piece = io.BytesIO(next(self.pieces, b""))
        except zstandard.ZstdError as error:
            self.failure = error
        return self.piece.readinto(buffer)

    def close(self) -> None:
        self.pieces.close()
        super().close()
        if self.failure:
            raise self.failure


def _unpack(path: str) -> Generator[bytes]:
    decompressor, frame, packed = zstandard.ZstdDecompressor(), None, b""
    with open(path, "rb") as stream:
        room = max(MOST_RATIO * os.path.getsize(path), ALWAYS_UNPACKED_BYTES)
        while packed := packed or stream.read(PACKED_BYTES):
            frame = decompressor.decompressobj() if frame is None or frame.eof else frame
            if piece := frame.decompress(packed):
                if (room := room - len(piece)) < 0:
                    raise zstandard.ZstdError(f"it unpacks to over {MOST_RATIO:,} times its size")
                yield piece
            packed = frame.unused_data
    if frame and not frame.eof:
        raise zstandard.ZstdError("the file is cut short")


def open_bytes(path: str) -> BinaryIO:
    return io.BufferedReader(Unpacked(path)) if path.endswith(".zst") else open(path, "rb")


def text_of(path: Path) -> str:
    """A small side file's text, or none if it is missing, unreadable or no regular file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                return stream.read(HELD_BYTES).strip()
    return ""


def blocks(path: str, offset: int) -> Iterator[Block]:
    with open_bytes(path) as stream:
        if offset:
            stream.seek(offset)
        while chunk := stream.read(BLOCK_BYTES):
            end = chunk.rfind(b"\n") + 1
            if end:
                yield Block(memoryview(chunk)[:end], end)
            offset += end
            if end and stream.seekable():
                stream.seek(offset)  # to read a line's start again is quicker than to join it
            elif end < len(chunk):
                line = _finish_line(path, stream, chunk[end:], offset)
                yield line
                if not line.finished:
                    return  # its writer may be adding the rest right now
                offset += line.size


def _finish_line(path: str, stream: BinaryIO, start: bytes, offset: int) -> Block:
    piece = stream.readline(HELD_BYTES)
    size = len(start) + len(piece)
    if len(piece) < HELD_BYTES or piece.endswith(b"\n"):
        return Block(memoryview(start + piece), size, piece.endswith(b"\n"))
    while not piece.endswith(b"\n") and (piece := stream.readline(BLOCK_BYTES)):
        size += len(piece)
    if size > LINE_LIMIT_BYTES:
        return Block(None, size, bool(piece))
    with open_bytes(path) as again:
        if again.seekable():
            again.seek(offset)
        else:
            for skipped in range(0, offset, HELD_BYTES):
                again.read(min(HELD_BYTES, offset - skipped))
        return Block(memoryview(again.read(size)), size, bool(piece))


def fingerprint(path: str, offset: int) -> int:
    """A checksum of the file's first bytes and of those just before `offset`, and its inode."""
    length = min(offset, FINGERPRINT_BYTES)
    with open(path, "rb", buffering=0) as stream:
        head = stream.read(length)
        stream.seek(offset - length)
        return zlib.crc32(head + stream.read(length), os.fstat(stream.fileno()).st_ino & 0xFFFFFFFF)
