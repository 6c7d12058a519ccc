"""What the writers share. Each writes one session and returns how many bytes that took."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from .work import Session

Record = dict[str, Any]


def iso(at: int) -> str:
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def stamp(path: Path, session: Session) -> None:
    ended = session.prompts[-1].ended * 1_000_000
    os.utime(path, ns=(ended, ended))


def write_lines(path: Path, records: Iterable[Record], session: Session) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    size = path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    stamp(path, session)
    return size
