"""What the writers share. An agent's writes one session and returns how many bytes that took."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from ...settings import paths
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


def encoded(value: Record) -> str:
    """For a column that holds JSON."""
    return msgspec.json.encode(value).decode()


def spool(rows: Iterable[Record]) -> None:
    """Add rows to the process's own spool, each to the file of its day."""
    days: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        days[iso(row["at"])[:10]].append(row)
    (folder := paths.data_dir() / "spool").mkdir(parents=True, exist_ok=True)
    for day, lines in days.items():
        with (folder / f"{day}.jsonl").open("ab") as file:
            file.write(msgspec.json.Encoder().encode_lines(lines))
