"""Change one value in TOML text, leaving every other line as it is."""

import re
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit

from .json_text import Key, Splice, nested

BOM = "\ufeff"


def splice(text: str, key: Key, value: Any) -> Splice | None:
    """What sets the key, or removes it for None. Missing parents are made."""
    body = text.removeprefix(BOM)
    wanted = _changed(tomllib.loads(body), key, value)
    if wanted == tomllib.loads(body):
        return None
    # A parent that has no header of its own goes with its last table.
    parentless = {name: each for name, each in wanted.items() if (name, each) != (key[0], {})}
    for new in _attempts(body, key, value):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(new) in (wanted, parentless):
                return _difference(body, new, len(text) - len(body))
    raise TypeError(key[:1])


def _attempts(text: str, key: Key, value: Any) -> Iterator[str]:
    """A new table is best at the end: among dotted keys, it would take in those after it."""
    if isinstance(value, dict):
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        yield text + gap + tomlkit.dumps(nested(key, value))
    yield _changed(tomlkit.parse(text), key, value).as_string()


def _changed(table: Any, key: Key, value: Any, depth: int = 0) -> Any:
    if not isinstance(table, MutableMapping):
        raise TypeError(key[:depth])
    name = key[depth]
    if name in table and depth < len(key) - 1:
        _changed(table[name], key, value, depth + 1)
    elif value is None:
        table.pop(name, None)
    else:
        table[name] = nested(key[depth + 1 :], value)
    return table


def _difference(old: str, new: str, start: int) -> Splice:
    gone, come = old.splitlines(keepends=True), new.splitlines(keepends=True)
    while gone and come and gone[-1] == come[-1]:
        del gone[-1], come[-1]
    while gone and come and gone[0] == come[0]:
        start += len(gone[0])
        del gone[0], come[0]
    # tomlkit counts the comments above a table as part of the table before it.
    kept = {line.strip() for line in come}
    come += [line for line in gone if line.lstrip().startswith("#") and line.strip() not in kept]
    if "\r\n" in old:
        come = [line if line in gone else re.sub("\r?\n", "\r\n", line) for line in come]
    return Splice(start, start + sum(map(len, gone)), "".join(come))
