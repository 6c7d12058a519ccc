"""The index of `fmt`'s recovery store, as a frame."""

from typing import Annotated

import msgspec
import polars as pl

from ..guards.fmt import recovery
from ..guards.ledger import storable
from ..settings.sections.command_fmt import Level
from ..settings.state_files import converted

Amount = Annotated[int, msgspec.Meta(ge=-(10**14), le=10**14)]  # so that no sum overflows
SCHEMA = {
    **dict.fromkeys(("command", "level"), pl.String),
    **dict.fromkeys(("raw_bytes", "dropped_lines", "tokens_saved"), pl.Int64),
    **dict.fromkeys(("generic_fallback", "was_recovered"), pl.Boolean),
}


class Compressed(msgspec.Struct):
    id: str
    command: str
    level: Level
    raw_bytes: Amount
    dropped_lines: Amount
    tokens_saved: Amount
    generic_fallback: bool


def fmt_runs() -> pl.LazyFrame:
    return runs_in(recovery.folder())


def runs_in(folder: str) -> pl.LazyFrame:
    """One row per run in the store's index. A damaged record is passed over."""
    records = recovery.index(folder)
    asked = {str(each.get("id")) for each in records if each.get("type") == "access"}
    runs = filter(None, (converted(each, Compressed) for each in records))
    rows = [
        msgspec.structs.asdict(run)
        | {"command": storable(run.command), "was_recovered": run.id in asked}
        for run in runs
    ]
    return pl.LazyFrame(rows, SCHEMA)
