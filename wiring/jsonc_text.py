"""JSON with comments and trailing commas: read and changed as if they were spaces."""

import re
from typing import Any

from . import json_text
from .json_text import Key, Splice

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)")
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_COMMENT_BESIDE = re.compile(r",?([ \t]*//[^\r\n]*)")


def plain(text: str) -> str:
    """JSON in which every value is at the same place."""
    return _STRING_OR_LAST_COMMA.sub(_blanked, _STRING_OR_COMMENT.sub(_blanked, text))


def splice(text: str, key: Key, value: Any) -> Splice | None:
    """Comments inside the replaced text are kept, after what replaces it."""
    if not (change := json_text.splice(plain(text), key, value)):
        return None
    if re.match(r",\r?\n", change.text) and (beside := _COMMENT_BESIDE.match(text, change.end)):
        # A comment stays on the line of the member that it is about.
        return Splice(change.start, beside.end(), f",{beside[1]}{change.text[1:]}")
    newline = "\r\n" if "\r\n" in text else "\n"
    found = _STRING_OR_COMMENT.finditer(text, change.start, change.end)
    comments = "".join(f" {each[1]}{newline}" for each in found if each[1])
    if text.startswith(newline, change.end):
        comments = comments.removesuffix(newline)
    return change._replace(text=change.text + comments)


def _blanked(found: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]
