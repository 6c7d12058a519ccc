"""Protobuf with no schema: field 1 is `f1`, and what may be a string is also its `text`."""

import re
import struct
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import unquote

from ..exchange import Answer, Call

# The library makes its classes as it loads, so they have no types to check.
_message, _unknown, _empty, _wrappers = (
    import_module(f"google.protobuf.{name}")
    for name in ("message", "unknown_fields", "empty_pb2", "wrappers_pb2")
)
VARINT, BYTES, FLOAT = 0, 2, 5
TRAILER = 0x80


async def connect(call: Call) -> Answer:
    """One bare message each way. Ours is the session's token, and true."""
    token = _wrappers.StringValue(value=call.values["parts"]["session"]).SerializeToString()
    answer = await call.send(call.build(token + b"\x10\x01"))
    return Answer.of(answer.where, _fields(answer.body)) if _is_data(answer) else answer


async def grpc_web(call: Call) -> Answer:
    """The first message, with `status` and `detail` from the headers or the trailer."""
    answer = await call.send(call.build(bytes.fromhex(call.request.args["body_hex"])))
    if not _is_data(answer):
        return answer
    rest, notes, message = memoryview(answer.body), dict(answer.headers), {}
    while len(rest) >= 5 and (end := 5 + int.from_bytes(rest[1:5])) <= len(rest):
        flag, payload, rest = rest[0], bytes(rest[5:end]), rest[end:]
        if flag == TRAILER:
            notes |= re.findall(r"([\w-]+): *([^\r\n]*)", payload.decode("latin-1").lower())
        elif not message:
            message = _fields(payload)
    said = {"status": notes.get("grpc-status"), "detail": unquote(notes.get("grpc-message", ""))}
    return Answer.of(answer.where, message | said)


def _is_data(answer: Answer) -> bool:
    return answer.status == 200 and not answer.body.lstrip().startswith(b"<")


def _fields(data: bytes, depth: int = 4) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with suppress(_message.DecodeError):
        for field in _unknown.UnknownFieldSet(_empty.Empty.FromString(data)):
            name, value = f"f{field.field_number}", field.data
            if field.wire_type == VARINT:
                found[name] = value
            elif field.wire_type == FLOAT:
                [found[name]] = struct.unpack("<f", value.to_bytes(4, "little"))
            elif field.wire_type == BYTES and depth:
                found[name] = {"text": value.decode(errors="replace")} | _fields(value, depth - 1)
    return found
