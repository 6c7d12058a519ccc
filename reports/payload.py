"""A result as JSON, and what is kept out of it for any reader but the person at the terminal."""

import dataclasses
import re
from functools import cache
from typing import Any, get_type_hints

import msgspec

from ..settings.errors import UsageError
from .private import PRIVATE, WITHHELD

NEEDS_QUOTE = "This answer can hold paths, subjects and titles, so it needs quote."
# A path may hold spaces, so it is taken to run to its file's extension or the end of its clause.
PATH = re.compile(
    r"""(?<![^\s(\['"`=])
    (?!~/\.tokenops\b|~/\.config/tokenops\b|/api/)
    (?:~[/\\]|[A-Za-z]:[/\\]|/[^/\s]+/|/(?=\S+$)(?<!./))
    .*?
    (?:\.\w{1,8}(?=\s[^,:;(/\\]{0,300}(?:[,:;(]|$))|(?=\ \(|[,:;.]\s|[`'"](?:\W|$)|\.?$))""",
    re.VERBOSE | re.MULTILINE,
)


def payload(result: Any, *, quote: bool) -> bytes:
    """A result whose JSON is one of its fields names that field in `json_field`."""
    if not quote and getattr(result, "needs_quote", False):
        raise UsageError(NEEDS_QUOTE)
    if field := getattr(result, "json_field", None):
        result = getattr(result, field)
    return msgspec.json.encode(result if quote else withheld(result))


def withheld(value: Any) -> Any:
    """Private fields become null, and any other text loses the paths that it names."""
    if isinstance(value, str):
        return without_paths(value)
    if isinstance(value, (list, tuple, set, frozenset)):
        return [withheld(item) for item in value]
    if isinstance(value, dict):
        return {withheld(key): withheld(item) for key, item in value.items()}
    if not (names := _json_names(type(value))):
        return value
    stand_ins = _stand_ins(type(value))
    return {
        key: stand_ins[name] if name in stand_ins else withheld(item)
        for name, key in names.items()
        if (item := getattr(value, name)) is not msgspec.UNSET
    }


def without_paths(text: str) -> str:
    """For warnings and errors, which name a file in the middle of a sentence."""
    return PATH.sub("<path>", text) if "/" in text or "\\" in text else text


@cache
def _json_names(shape: type) -> dict[str, str]:
    if issubclass(shape, msgspec.Struct):
        return {field.name: field.encode_name for field in msgspec.structs.fields(shape)}
    if dataclasses.is_dataclass(shape):
        return {field.name: field.name for field in dataclasses.fields(shape)}
    return {}


@cache
def _stand_ins(shape: type) -> dict[str, bool | None]:
    """What each marked field holds in place of its value."""
    return {
        name: stand_in
        for name, hint in get_type_hints(shape, include_extras=True).items()
        for mark, stand_in in ((PRIVATE, None), (WITHHELD, True))
        if mark in getattr(hint, "__metadata__", ())
    }
