"""What a Struct's annotations say: which keys there are, and how text becomes their values."""

import math
import operator
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from .secrets import masked
from .values import Checked

Key = tuple[str | int, ...]
SWITCH = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
KINDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path, in single quotes if it has backslashes",
}
LIMITS = {
    "gt": "above {}",
    "ge": "of {} or more",
    "lt": "below {}",
    "le": "up to {}",
    "max_length": "of at most {} characters",
    "pattern": "that matches {}",
}
SHOWN_CHARACTERS = 70


def dotted(key: Sequence[str | int]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{masked(part)}" for part in key)
    return "".join(parts).removeprefix(".")


def key_path(hint: Any, text: str) -> Key:
    """The parts of `allocation.rules[0].repo`, or of `allocation.rules.0.repo`."""
    key: Key = ()
    for part in re.sub(r"\[([0-9]+)\]", r".\1", text.strip()).split("."):
        is_index = part.isdecimal() and item_type(type_at(hint, key))
        key = (*key, int(part) if is_index else part)
    return key


def _unwrap(hint: Any) -> tuple[Any, list[msgspec.Meta]]:
    """The type without `| None` and `Annotated`, and the limits that it was annotated with."""
    if get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint):
        return _unwrap(reduce(operator.or_, (a for a in get_args(hint) if a is not NoneType)))
    if get_origin(hint) is Annotated:
        inner, *notes = get_args(hint)
        kind, limits = _unwrap(inner)
        return kind, limits + [note for note in notes if isinstance(note, msgspec.Meta)]
    return hint, []


def bare(hint: Any) -> Any:
    return _unwrap(hint)[0]


def is_struct(hint: Any) -> bool:
    return isinstance(bare(hint), msgspec.StructMeta)


def is_section(hint: Any) -> bool:
    return is_struct(hint) or get_origin(bare(hint)) is dict


def item_type(hint: Any) -> Any:
    """What a list holds; None for anything else."""
    return get_args(bare(hint))[0] if get_origin(bare(hint)) is list else None


@cache
def fields(struct: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}


def named_keys(hint: Any) -> dict[str, Any]:
    """A section's keys and their types. Empty where the user chooses the names."""
    if is_struct(hint):
        return {name: field.type for name, field in fields(bare(hint)).items()}
    if not is_section(hint):
        return {}
    names, values = get_args(bare(hint))
    return dict.fromkeys(get_args(names), values)


def type_at(hint: Any, key: Sequence[str | int]) -> Any:
    """None if there is no such key."""
    for part in key:
        if isinstance(part, int):
            hint = item_type(hint)
        elif is_section(hint) and not named_keys(hint):
            hint = get_args(bare(hint))[1]
        else:
            hint = named_keys(hint).get(part)
    return hint


def key_of_variable(hint: Any, name: str) -> tuple[str, ...] | None:
    """The key whose upper-cased path is `name`, if one piece of text can be its value."""
    for part in named_keys(hint) or [name.lower().replace("_", "-")]:
        inner, head = type_at(hint, [part]), part.upper().replace("-", "_")
        if name == head and part and inner and not is_section(item_type(inner) or inner):
            return (part,)
        rest = name.removeprefix(head + "_")
        if rest != name and (below := key_of_variable(inner, rest)):
            return (part, *below)
    return None


def replaced(section: Any, key: Sequence[str], value: Any) -> Any:
    """A copy of a Struct or dict, with one value changed at any depth."""
    if not key:
        return value
    name, *rest = key
    if isinstance(section, dict):
        return {**section, name: replaced(section.get(name), rest, value)}
    name = fields(type(section))[name].name
    return msgspec.structs.replace(section, **{name: replaced(getattr(section, name), rest, value)})


def scalar(text: str, hint: Any, folder: Path) -> Any:
    """The value that text stands for. A ValueError's message goes after the key's name."""
    if item := item_type(hint):
        return [scalar(text, item, folder)]
    kind, limits = _unwrap(hint)
    with suppress(ValueError, KeyError, msgspec.ValidationError):
        value = _converted(text.strip(), kind, folder)
        return msgspec.convert(value, Annotated[kind, *limits]) if limits else value
    shown = masked(text)
    shown = shown if len(shown) <= SHOWN_CHARACTERS else shown[:SHOWN_CHARACTERS] + "…"
    raise ValueError(f"is {shown!r}. Give {allowed(hint)}.")


def _converted(text: str, kind: Any, folder: Path) -> Any:
    if kind is bool:
        return SWITCH[text.lower()]
    if kind in (int, float):
        if not math.isfinite(number := float(text)):
            raise ValueError
        return msgspec.convert(number, kind, strict=False)
    if kind is Path:
        if not text or min(text) < " ":  # "C:\temp" in double quotes holds a tab
            raise ValueError
        return Path(os.path.abspath(folder / os.path.expanduser(text)))
    if get_origin(kind) is Literal:
        return {_folded(str(choice)): choice for choice in get_args(kind)}[_folded(text)]
    if isinstance(kind, type) and issubclass(kind, Checked):
        return kind(text)
    return msgspec.convert(text, kind, strict=False)


def _folded(word: str) -> str:
    return word.lower().replace("_", "-").replace(" ", "-")


def allowed(hint: Any) -> str:
    kind, limits = _unwrap(hint)
    if item := item_type(kind):
        return f"{allowed(item)}, or a list of these"
    if is_section(kind):
        names = ", ".join(named_keys(kind))
        return f"`key: value` pairs, for any of {names}" if names else "`name: value` pairs"
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(map(str, get_args(kind)))
    bounds = [
        wording.format(bound)
        for limit in limits
        for name, wording in LIMITS.items()
        if (bound := getattr(limit, name)) is not None
    ]
    noun = getattr(kind, "allowed", None) or KINDS.get(kind, "a single value")
    example = ", written like 1234.5" if kind is float else ""
    return f"{noun} {' and '.join(bounds)}".strip() + example


def closest_key(hint: Any, key: Key) -> str | None:
    """The key that was probably meant: a near name beside it, or the same name elsewhere."""
    from difflib import get_close_matches

    known = next(size for size in range(len(key), -1, -1) if type_at(hint, key[:size]))
    parent, name = key[:known], str(key[min(known, len(key) - 1)]).lower()
    if near := get_close_matches(name, named_keys(type_at(hint, parent)), 1, 0.7):
        meant = (*parent, near[0], *key[known + 1 :])
        return dotted(meant if type_at(hint, meant) else meant[: known + 1])
    same = [path for path in all_keys(hint) if path[-1] == name]
    return dotted(same[0]) if len(same) == 1 else None


def all_keys(hint: Any) -> list[tuple[str, ...]]:
    """Every named key and section, outside lists."""
    return [
        (name, *below)
        for name, inner in named_keys(hint).items()
        for below in [(), *all_keys(inner)]
    ]
