"""Change one value in JSON text, leaving every other character as it is."""

import json
import re
from typing import Any, NamedTuple

Key = tuple[str | int, ...]
_BLANK = re.compile(r"[ \t\r\n\ufeff]*")
_DECODER = json.JSONDecoder()


class Splice(NamedTuple):
    start: int
    end: int
    text: str

    def apply(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]

    def inverse(self, text: str) -> "Splice":
        return Splice(self.start, self.start + len(self.text), text[self.start : self.end])


class _Member(NamedTuple):
    name: str | int
    start: int
    value: int
    end: int


def splice(text: str, key: Key, value: Any) -> Splice | None:
    """What sets the key, or removes it for None. Missing parents are made; a new index appends."""
    at = _skip(text, 0)
    for depth, name in enumerate(key):
        if text[at] != ("[" if isinstance(name, int) else "{"):
            raise TypeError(key[:depth])
        members, close = _members(text, at)
        found = [member for member in members if member.name == name]
        if not found:
            below = nested(key[depth + 1 :], value)
            return None if value is None else _added(text, at, close, members, name, below)
        if depth == len(key) - 1:  # of two equal names, the last is the one that counts
            if value is None:
                return _removed(at, close, members, members.index(found[-1]))
            lead = _lead(text, found[-1].start)
            return Splice(found[-1].value, found[-1].end, _dumped(text, value, lead))
        at = found[-1].value
    return None


def _skip(text: str, at: int) -> int:
    return blank.end() if (blank := _BLANK.match(text, at)) else at


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """The members of an object or a list, and where it closes."""
    members: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "}]":
        name, value = len(members), at
        if text[opening] == "{":
            name, after = _DECODER.raw_decode(text, at)
            value = _skip(text, _skip(text, after) + 1)
        _, end = _DECODER.raw_decode(text, value)
        members.append(_Member(name, at, value, end))
        at = _skip(text, end)
        at = _skip(text, at + 1) if text[at] == "," else at
    return members, at


def nested(key: Key, value: Any) -> Any:
    """The value, inside the objects and lists that the key names."""
    for name in reversed(key):
        value = [value] if isinstance(name, int) else {name: value}
    return value


def _added(
    text: str, opening: int, close: int, members: list[_Member], name: str | int, value: Any
) -> Splice:
    label = f"{json.dumps(name, ensure_ascii=False)}: " if isinstance(name, str) else ""
    if members:
        last, lead = members[-1], _lead(text, members[-1].start)
        return Splice(last.end, last.end, f",{lead}{label}{_dumped(text, value, lead)}")
    line = text[text.rfind("\n", 0, opening) + 1 : opening]
    outer = ("\r\n" if "\r\n" in text else "\n") + line[: len(line) - len(line.lstrip(" \t"))]
    lead = outer + _indent(text)
    return Splice(opening + 1, close, f"{lead}{label}{_dumped(text, value, lead)}{outer}")


def _removed(opening: int, close: int, members: list[_Member], index: int) -> Splice:
    if len(members) == 1:
        return Splice(opening + 1, close, "")
    if index:
        return Splice(members[index - 1].end, members[index].end, "")
    return Splice(members[0].start, members[1].start, "")


def _lead(text: str, start: int) -> str:
    """The line end and indentation before a member, or the spaces where it shares a line."""
    blank = text[len(text[:start].rstrip(" \t\r\n")) : start]
    before, newline, indent = blank.rpartition("\n")
    return "\r" * before.endswith("\r") + newline + indent


def _indent(text: str) -> str:
    return found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "


def _dumped(text: str, value: Any, lead: str) -> str:
    indent = _indent(text) if "\n" in lead else None
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", lead)
