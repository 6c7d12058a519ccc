"""A compressed request, unpacked a piece at a time so that a bomb is stopped at the limit."""

import io
import zlib
from collections.abc import Iterator

import brotli
import zstandard

PIECE_BYTES = 1 << 18
CORRUPT = (zlib.error, brotli.error, zstandard.ZstdError)
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def unpacked(body: bytes, encoding: str, most: int) -> bytes | None:
    """It stops just past `most` bytes. None if it is damaged, or in an encoding that we lack."""
    text = io.BytesIO()
    try:
        for piece in UNPACKERS[encoding.lower()](body):
            text.write(piece)
            if text.tell() > most:
                break
    except (KeyError, *CORRUPT):
        return None
    return text.getvalue()


def _zlib_pieces(body: bytes) -> Iterator[bytes]:
    decoder, packed = zlib.decompressobj(GZIP_OR_ZLIB), io.BytesIO(body)
    while not decoder.eof and (some := packed.read(1024)):  # which unpack to 1 MB at most
        yield decoder.decompress(some)


def _brotli_pieces(body: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while piece := decoder.process(body, output_buffer_limit=PIECE_BYTES):
        yield piece
        body = b""  # the decoder keeps what it has not read


def _zstd_pieces(body: bytes) -> Iterator[bytes]:
    with zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True) as reader:
        while piece := reader.read(PIECE_BYTES):
            yield piece


UNPACKERS = {
    "gzip": _zlib_pieces,
    "deflate": _zlib_pieces,
    "br": _brotli_pieces,
    "zstd": _zstd_pieces,
}
