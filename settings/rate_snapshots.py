"""What each refresh changed on the rate card. A snapshot is written once and never altered."""

import os
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal
from zlib import crc32

import msgspec
from msgspec import Meta, Struct

from . import paths
from .errors import TokenOpsError
from .files import write_file
from .rates import Origin, Rate, RateCard, shipped_card

Stamp = tuple[str, int, int]  # a file's path, time and size
# A `Rate` from its `from_minute` on.
Row = tuple[int, int, float, float, float | None, float | None, float | None, float | None, float]


class Fetch(Struct, frozen=True):
    source: str
    url: str
    sha256: str  # of the reply


class Entry(Struct, frozen=True):
    """All the rows of one model and tier, from the day of the fetch on."""

    maker: str
    model: str
    tier: str
    source: str
    rows: list[Row]


class Snapshot(Struct, frozen=True):
    format: Literal[1]
    fetched_at: Annotated[datetime, Meta(tz=True)]
    fetches: list[Fetch]
    entries: list[Entry]  # a model's standard tier comes before its others


_DECODER = msgspec.json.Decoder(Snapshot)


def snapshots_folder() -> Path:
    return paths.data_dir() / "pricing/snapshots"


def snapshot_stamps() -> tuple[Stamp, ...]:
    """Oldest first."""
    try:
        with os.scandir(snapshots_folder()) as found:
            files = [f for f in found if f.name.endswith(".json") and not f.name.startswith(".")]
        return tuple(sorted((f.path, f.stat().st_mtime_ns, f.stat().st_size) for f in files))
    except FileNotFoundError as error:
        if error.filename == str(snapshots_folder()):
            return ()
        raise _unreadable(error) from None
    except OSError as error:
        raise _unreadable(error) from None


def read_snapshots(stamps: Iterable[Stamp]) -> list[Snapshot]:
    return [_read(path, size) for path, _, size in stamps]


def write_snapshot(snapshot: Snapshot, earlier: Sequence[Stamp]) -> Path:
    """The name is a serial number, since two can share a second, the time and a checksum."""
    serial = int(Path(earlier[-1][0]).name.partition("-")[0]) + 1 if earlier else 1
    content = msgspec.json.encode(snapshot) + b"\n"
    name = f"{serial:05}-{snapshot.fetched_at:%Y%m%dT%H%M%SZ}-{_checksum(content)}.json"
    write_file(snapshots_folder() / name, content)
    return snapshots_folder() / name


def with_snapshots(snapshots: Sequence[Snapshot]) -> RateCard:
    """The shipped card, and each snapshot's rows from its day on.

    A model's first rates also price its earlier turns, and a tier's go back as far as the standard
    rates beside them. That is decided here, so a later release's own history outranks it.
    """
    shipped = shipped_card()
    if not snapshots:
        return shipped
    groups: dict[tuple[str, str], dict[date, list[Rate]]] = {}
    for rate in shipped.rates:
        groups.setdefault(rate[1:3], {}).setdefault(rate.since, []).append(rate)
    origins: dict[tuple[str, str, date], Origin] = {}
    for snapshot in snapshots:
        day = snapshot.fetched_at.date()
        for entry in snapshot.entries:
            since, dated = day, groups.setdefault((entry.model, entry.tier), {})
            if not dated:
                standard = groups.get((entry.model, "standard"), ())
                since = max((each for each in standard if each <= day), default=date.min)
            key = entry.model, entry.tier, since
            dated[since] = [Rate._make((entry.maker, *key, *row)) for row in entry.rows]
            origins[key] = Origin(entry.source, snapshot.fetched_at)
    rates = (rate for dated in groups.values() for rows in dated.values() for rate in rows)
    return RateCard(tuple(rates), shipped.aliases, origins)


def _read(path: str, size: int) -> Snapshot:
    try:
        with open(path, "rb", buffering=0) as file:
            content = file.read(size)
    except OSError as error:
        raise _unreadable(error) from None
    name = os.path.basename(path)
    if not (name.partition("-")[0].isdecimal() and name.endswith(f"-{_checksum(content)}.json")):
        raise TokenOpsError(
            f"The price snapshot {paths.tilde(path)} is damaged: its content does not match its "
            "name. Restore it, or delete it and run `tokenops pricing refresh`."
        )
    try:
        return _DECODER.decode(content)
    except msgspec.DecodeError:
        raise TokenOpsError(
            f"The price snapshot {paths.tilde(path)} is in a format that this version does not "
            "know. Upgrade TokenOps, or delete the file."
        ) from None


def _checksum(content: bytes) -> str:
    return f"{crc32(content):08x}"


def _unreadable(error: OSError) -> TokenOpsError:
    return TokenOpsError(f"Cannot read {paths.tilde(error.filename)}: {error.strerror}.")
