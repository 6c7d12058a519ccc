"""Rows for the lake from code that cannot wait for it. `refresh` folds them in."""

import json
import os
import time

from . import epoch, places

PINGS = "-pings.jsonl"  # kept apart, so that a watcher knows them by their file's name


def append(table: str, **row: object) -> None:
    _append(".jsonl", table, row)


def append_ping(**turn: object) -> None:
    _append(PINGS, "turns", turn)


def _append(ending: str, table: str, row: dict[str, object]) -> None:
    now = epoch.seconds()
    row_id = f"{epoch.stamp():016x}{os.urandom(6).hex()}"  # sorts rows of one millisecond
    line = {"type": table, "id": row_id, "at": int(now * 1000), **row}
    places.make_private(places.data("spool"))
    path = places.data("spool", time.strftime("%Y-%m-%d", time.gmtime(now)) + ending)
    places.append(path, json.dumps(line))


def record_event(kind: str, target: str, actor: str | None = None, **detail: object) -> None:
    """Note that something happened. An event with an actor is a change, and shows in `audit`."""
    append("events", kind=kind, target=target, actor=actor, detail=json.dumps(detail, default=str))
