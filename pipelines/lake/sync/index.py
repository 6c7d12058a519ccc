"""What a machine publishes under `<target>/<machine>/`: a plain lake, and an index of its files.

The index is `lake.json`, written last. Unlike a local lake's it has no hash key.
"""

import hashlib
import re
from datetime import datetime

import msgspec

from ..layout import Version

INDEX = "lake.json"
MACHINE = re.compile(r"[0-9a-f]{12}")
PARTITION = re.compile(r"([a-z]+)/month=([0-9]{4}-[0-9]{2})/rows\.parquet")
SYNCED = ("turns", "steps", "instructions", "marks", "readings", "events", "commits", "placements")


class Entry(msgspec.Struct, frozen=True):
    sha256: str
    rows: int


class Index(Version):
    machine: str
    published_at: datetime
    token: str  # new with each index, so that a machine can tell its own from a clone's
    files: dict[str, Entry]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def partition_name(table: str, month: str) -> str:
    return f"{table}/month={month}/rows.parquet"
