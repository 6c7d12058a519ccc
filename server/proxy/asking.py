"""A request as it came, and the same request for another model."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import msgspec

from .callers import OURS
from .families import Family

HOP_BY_HOP = {
    *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization"),
    *("proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"),
}
SET_AGAIN = {"host", "content-length", "expect"}
UNREADABLE = (ValueError, RecursionError)
Pairs = list[tuple[str, str]]


class _Named(msgspec.Struct):
    model: str | None = None


class Ask(NamedTuple):
    method: str
    path: str  # below the provider's name, still escaped
    query: str
    headers: Pairs
    body: bytes
    family: Family | None
    unpacked: bytes | None = None  # the body, if it came compressed

    @property
    def text(self) -> bytes:
        return self.unpacked or self.body

    def model(self) -> str | None:
        if found := self._model_in_path():
            return unquote(self.path[slice(*found)])
        try:
            return msgspec.json.decode(self.text, type=_Named).model
        except UNREADABLE:
            return None

    def document(self) -> dict[str, Any] | None:
        try:
            return msgspec.json.decode(self.text, type=dict[str, Any])
        except UNREADABLE:
            return None

    def with_model(self, model: str) -> "Ask":
        """Every other value keeps its bytes, so the vendor's prompt cache sees no change."""
        if found := self._model_in_path():
            start, end = found
            return self._replace(path=self.path[:start] + quote(model, "") + self.path[end:])
        members = msgspec.json.decode(self.text, type=dict[str, msgspec.Raw])
        body = msgspec.json.encode(members | {"model": model})
        headers = [pair for pair in self.headers if pair[0] != "content-encoding"]
        return self._replace(body=body, headers=headers, unpacked=None)

    def _model_in_path(self) -> tuple[int, int] | None:
        found = self.family and self.family.path.search(self.path)
        return found.span("model") if found and "model" in found.re.groupindex else None


def end_to_end(headers: Iterable[tuple[bytes, bytes]], encoding: str) -> Pairs:
    """Without the headers that are about one connection."""
    pairs = [(name.decode().lower(), value.decode(encoding, "replace")) for name, value in headers]
    named = ",".join(value for name, value in pairs if name == "connection").lower()
    dropped = HOP_BY_HOP.union(map(str.strip, named.split(",")))
    return [pair for pair in pairs if pair[0] not in dropped]


def forwarded(headers: Pairs) -> Pairs:
    return [pair for pair in headers if pair[0] not in SET_AGAIN and not pair[0].startswith(OURS)]
