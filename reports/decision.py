"""One recorded decision, with its evidence."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec
import polars as pl

from ..settings.errors import UsageError
from ..settings.periods import window_of
from .answer import opened
from .words import count

NAMED_DECISIONS = 5


@dataclass(frozen=True, slots=True)
class Decision:
    row: dict[str, Any]
    warnings: list[str]
    json_field: ClassVar[str] = "row"


def recorded(wanted: str) -> Decision:
    """By its id, or by a start that only one has."""
    with opened(("decisions",), window_of(None, None, default="all")) as context:
        ids = pl.col("decision_id")
        rows = context.run["decisions"].filter(ids.str.starts_with(wanted)).sort(ids).collect()
    if rows.is_empty():
        raise UsageError(
            f"No decision is recorded with the id {wanted!r}. "
            '`tokenops sql "FROM decisions"` lists those that are.'
        )
    row = rows.row(0, named=True)
    if len(rows) > 1 and row["decision_id"] != wanted:
        raise UsageError(
            f"{wanted!r} starts the ids of {count(len(rows), 'decision')}. Give more of it:\n  "
            + "\n  ".join(rows["decision_id"].head(NAMED_DECISIONS))
        )
    with suppress(msgspec.DecodeError):  # damaged evidence is shown as it was stored
        row["evidence"] = msgspec.json.decode(row["evidence"])
    return Decision(row, context.warnings)
