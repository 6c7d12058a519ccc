"""The JSON documents in a reply's bytes, however those are compressed, framed and split."""

import re
import zlib
from collections.abc import Callable
from functools import partial

import brotli
import msgspec
import zstandard

from .unpacking import CORRUPT, GZIP_OR_ZLIB

MOST_HELD_BYTES = 64 << 20
PACKED_BYTES = 1024  # can unpack to 32 MB of zstd
LINE_END = re.compile(rb"\r\n?")
DECODERS: dict[str, Callable[[], Callable[[bytes], bytes]]] = {
    **dict.fromkeys(("", "identity"), lambda: bytes),
    **dict.fromkeys(("gzip", "deflate"), lambda: zlib.decompressobj(GZIP_OR_ZLIB).decompress),
    "br": lambda: partial(brotli.Decompressor().process, output_buffer_limit=MOST_HELD_BYTES),
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(read_across_frames=True).decompress,
}


class Documents:
    """An event stream is held one event at a time; plain JSON until it is whole."""

    def __init__(self, encoding: str) -> None:
        decoder = DECODERS.get(encoding.lower())
        self.decode = decoder and decoder()
        self.held = bytearray()
        self.is_events: bool | None = None  # by the first byte: some servers give no type
        self.after_return = False

    def feed(self, chunk: bytes) -> list[object]:
        """A reply that unpacks to too much is read no further, so its usage is unknown."""
        step = len(chunk) + 1 if self.decode is bytes else PACKED_BYTES
        pieces = (chunk[at : at + step] for at in range(0, len(chunk), step))
        return [document for piece in pieces for document in self._take(piece)]

    def _take(self, piece: bytes) -> list[object]:
        try:
            text = self.decode(piece) if self.decode else b""
        except CORRUPT:
            self.decode, text = None, b""
        if len(self.held) + len(text) >= MOST_HELD_BYTES:
            self.decode, self.held, text = None, bytearray(), b""
        if self.is_events is None and (text := text.lstrip(b" \t\r\n\xef\xbb\xbf")):
            self.is_events = text[:1] not in b"{["
        if self.is_events and text:
            return self._events(text)
        self.held += text
        return []

    def _events(self, text: bytes) -> list[object]:
        split_ending = self.after_return and text.startswith(b"\n")
        self.after_return, searched = text.endswith(b"\r"), max(len(self.held) - 1, 0)
        self.held += LINE_END.sub(b"\n", text[split_ending:])
        if (end := self.held.rfind(b"\n\n", searched)) < 0:
            return []
        events = self.held[:end].split(b"\n\n")
        del self.held[: end + 2]
        return [_parsed(_data(event)) for event in events]

    def rest(self) -> tuple[list[object], bool]:
        """What is left at the end, and whether that was one whole document."""
        if self.is_events:
            return [_parsed(_data(self.held))], False
        if (whole := _parsed(self.held)) is None:  # one to a line, or cut short
            return [_parsed(line) for line in self.held.splitlines()], False
        return whole if isinstance(whole, list) else [whole], True


def _data(event: bytearray) -> bytes:
    return b"\n".join(line[5:] for line in event.split(b"\n") if line.startswith(b"data:"))


def _parsed(text: bytes | bytearray) -> object:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
