"""The boundaries of the last config that loaded. They hold for as long as it does not."""

from . import notes, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEPT = 16  # config files


def keep(compiled: "dict[str, Any]") -> None:
    try:
        if compiled != (notes.read(path := _path()) or {"rules": [], "limits": []}):
            notes.write(path, compiled, KEPT)
    except OSError:
        return  # the hook says so, should it come to need them


def last() -> "dict[str, Any]":
    return notes.read(_path())


def in_force(snapshot: "dict[str, Any]") -> "dict[str, Any]":
    """`rules` and `limits`, as settings/sections/boundaries.py compiles them."""
    if snapshot["broken"]:
        kept = snapshot["boundaries"] | last()
        own = [rule for rule in kept["rules"] if rule["source"] != "org"]
        return kept | {"rules": own + snapshot["boundaries"]["rules"]}  # these need no config
    keep(snapshot["boundaries"])  # a config that was put back finds its old snapshot
    return snapshot["boundaries"]


def _path() -> str:
    return places.data("boundaries", "rules", f"{notes.digest(places.config_file())}.json")
