"""What a source of tables hands to the stages."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .discovery import Fault, File

if TYPE_CHECKING:
    import polars as pl


class Tables(NamedTuple):
    frames: "dict[str, pl.LazyFrame]"
    faults: list[Fault]
    files: int  # how many the agents have, of any age
    notes: Sequence[str] = ()


def not_understood(files: Iterable[tuple[File, bool]]) -> list[Fault]:
    """Stores with files, none of them in a known format: their usage is unknown, not zero."""
    roots: dict[str, list[bool]] = {}
    for file, understood in files:
        roots.setdefault(file.root, []).append(understood)
    return [Fault("unknown", root, len(seen)) for root, seen in roots.items() if not any(seen)]
