"""Keys that TokenOps adds to a client's settings for a while, and later takes out again.

A receipt says which they are. A key that holds anything but what we wrote is the user's own.
"""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..settings import notes, places
from .json_files import Settings, edit_json, read_json
from .json_text import Key

Values = dict[Key, Any]
RECEIPTS_KEPT = 64


def lent(path: Path) -> Values:
    """What we wrote, as far as it still stands."""
    written = {tuple(key): value for key, value in notes.read(_receipt(path)).get("values", [])}
    settings = read_json(path) if written else {}
    return {key: value for key, value in written.items() if value_at(settings, key) == value}


def lend(path: Path, wanted: Callable[[Settings], Values]) -> bool:
    """Make ours the keys that `wanted` gives for the user's own settings. False for no change."""
    ours, own = lent(path), read_json(path)
    made = [tuple(key) for key in notes.read(_receipt(path)).get("made", [])]
    removals = _remove(own, ours, made)
    values = {key: value for key, value in wanted(own).items() if value_at(own, key) is None}
    if values == ours:
        return False
    edit_json(path, lambda _: removals)
    parents = {key[:depth] for key in values for depth in range(1, len(key))}
    made = [key for key in parents if value_at(own, key) is None]
    notes.write(_receipt(path), {"values": list(values.items()), "made": made}, RECEIPTS_KEPT)
    edit_json(path, lambda _: deepcopy(values))
    return True


def take_back(path: Path) -> bool:
    return bool(lent(path)) and lend(path, lambda _: {})


def value_at(settings: Any, key: Key) -> Any:
    for name in key:
        settings = settings.get(name) if isinstance(settings, dict) else None
    return settings


def _remove(settings: Settings, ours: Values, made: list[Key]) -> Values:
    """Take our keys out of `settings`, then the tables that we made for them and are now empty."""
    removals: Values = {}
    for key in (*ours, *sorted(made, key=len, reverse=True)):
        if key in ours or value_at(settings, key) == {}:
            del value_at(settings, key[:-1])[key[-1]]
            removals[key] = None
    return removals


def _receipt(path: Path) -> str:
    return places.data("wiring", "lent", f"{notes.digest(str(path))}.json")
