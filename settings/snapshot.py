"""The config as guards read it: a small JSON file, named by all that it was compiled from.

An edit by any means changes the name, so a stale snapshot is never found.
"""

import os
import time

from . import notes, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 6  # raise it when the keys change
RATES_FILE = "fx-ecb.json"
GOOD_FOR_SECONDS = 200 * 86_400  # it lists the zone's clock changes only so far ahead
HASHED_BYTES = 1 << 20  # no larger config loads
KEPT = 16  # terminals can differ in their variables


def path() -> str:
    names = sorted(name for name in os.environ if name.startswith("TOKENOPS_"))
    variables = [(name, os.environ[name]) for name in names if name != "TOKENOPS_NOW"]
    config, rates = places.config_file(), notes.version(places.data(RATES_FILE))
    # Unreadable is not the same as absent.
    content = notes.content(config, HASHED_BYTES) or notes.version(config)
    org = [notes.version(path) for path in places.org_rule_files()]
    name = notes.digest(FORMAT, config, content, variables, rates, org)
    return places.data("cache", "snapshots", f"{name}.json")


def current(now: float) -> "dict[str, Any] | None":
    found = notes.read(path())
    return found if abs(now - found.get("made_at", 0)) < GOOD_FOR_SECONDS else None


def local_time(config: "dict[str, Any]", at: float) -> time.struct_time:
    """In the configured zone, else the system's."""
    offsets = [offset for since, offset in config["offsets"] if since <= at]
    return time.gmtime(at + offsets[-1]) if offsets else time.localtime(at)


def midnight(config: "dict[str, Any]", now: float) -> float:
    """When the user's day began."""
    hour, minute, second = local_time(config, now)[3:6]
    return int(now) - (hour * 3600 + minute * 60 + second)
