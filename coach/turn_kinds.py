"""Whether a request to a model is mechanical, in any of the four formats that the proxy meters."""

from collections.abc import Iterator
from typing import Any

from ..guards.payload import field, text
from ..guards.work_kinds import REJECTION, typed

MOST_WORDS = 5
TOOL_TYPES = ("tool_use", "tool_result", "_call", "_call_output")  # how such a part's type ends
TOOL_KEYS = ("functionCall", "functionResponse", "function_call", "function_response")


def is_mechanical(body: object) -> bool:
    messages = [m for key in ("messages", "input", "contents") for m in _list(field(body, key))]
    parts = [part for message in messages for part in _parts(message)]
    said = next(filter(None, (typed(words) for _, words in reversed(parts))), "")
    return bool(parts) and only_urges_on(said, sum(is_tool for is_tool, _ in parts) / len(parts))


def only_urges_on(said: str, tool_share: float) -> bool:
    """The last thing typed is a few words and no rejection, amid mostly tool traffic."""
    short = 1 <= len(said.split()) <= MOST_WORDS
    return short and not REJECTION.search(said) and tool_share >= 0.5


def _parts(message: object) -> Iterator[tuple[bool, str]]:
    """For each: whether it is tool traffic, and its text if it is the user's."""
    role, content = text(message, "role"), field(message, "content") or field(message, "parts")
    if role == "tool" or _is_tool(message):
        yield True, ""
        return
    for part in [{"text": content}] if isinstance(content, str) else _list(content):
        yield _is_tool(part), (role == "user" and text(part, "text")) or ""
    yield from ((True, "") for _ in _list(field(message, "tool_calls")))


def _is_tool(part: object) -> bool:
    named = (text(part, "type") or "").endswith(TOOL_TYPES)
    return named or any(field(part, key) is not None for key in TOOL_KEYS)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
