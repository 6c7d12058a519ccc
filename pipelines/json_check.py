"""Compare one scalar of a local JSON file. No message from here quotes the file."""

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, NoReturn

from ..settings.errors import TokenOpsError, UsageError

MOST_MEGABYTES = 8
POINTER = re.compile("(?:/(?:[^/~]|~[01])*)*")
INDEX = re.compile("0|[1-9][0-9]{0,17}")
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,9})?")
REPEATED = object()


def compare(path: Path, pointer: str, expected: str) -> Literal["equal", "different", "missing"]:
    """The pointer is RFC 6901's. Numbers are equal by value, and all else by its exact text."""
    if not POINTER.fullmatch(pointer):
        raise UsageError(
            f"--pointer is {pointer!r}. Give a JSON Pointer such as /items/0/status, "
            "with ~0 for ~ and ~1 for / in a name."
        )
    value = _document(path)
    for token in pointer.split("/")[1:]:
        name = token.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and name in value:
            value = value[name]
        elif isinstance(value, list) and INDEX.fullmatch(name) and int(name) < len(value):
            value = value[int(name)]
        else:
            return "missing"
        if value is REPEATED:
            _refuse(path, "has a name of the pointer twice in one object")
    if isinstance(value, dict | list):
        kind = "an object" if isinstance(value, dict) else "an array"
        raise UsageError(f"--pointer {pointer!r} selects {kind}. Point at one value inside it.")
    if isinstance(value, Decimal):
        same = NUMBER.fullmatch(expected) and Decimal(expected) == value
    else:
        same = expected == (value if isinstance(value, str) else json.dumps(value))
    return "equal" if same else "different"


def _document(path: Path) -> Any:
    if path.exists() and not path.is_file():  # a pipe could be waited on for ever
        _refuse(path, "is not a regular file")
    with path.open("rb") as stream:
        data = stream.read((MOST_MEGABYTES << 20) + 1)
    if len(data) > MOST_MEGABYTES << 20:
        _refuse(path, f"is over {MOST_MEGABYTES} MB; cut it down to the part to check")
    try:
        return json.loads(
            data,
            parse_int=Decimal,
            parse_float=Decimal,
            parse_constant=lambda _: _refuse(path, "is not valid JSON: a number is not finite"),
            object_pairs_hook=_members,
        )
    except json.JSONDecodeError as error:
        _refuse(path, f"is not valid JSON at line {error.lineno}, column {error.colno}")
    except UnicodeError:
        _refuse(path, "is not valid JSON: it is not Unicode text")
    except RecursionError:
        _refuse(path, "is nested too deeply")
    except ArithmeticError:
        _refuse(path, "has a number too large to read")


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        members[name] = REPEATED if name in members else value
    return members


def _refuse(path: Path, cause: str) -> NoReturn:
    raise TokenOpsError(f"{path} {cause}. Nothing was recorded.") from None
