"""The rows of a query, as plain values."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

import msgspec

from ...pipelines.query import Rows, run_query
from ...settings import clock, periods
from ..answer import Context
from .options import SqlOptions

PREVIEW_ROWS = 100


@dataclass(frozen=True, slots=True)
class Sql:
    json_field: ClassVar[str] = "records"
    needs_quote: ClassVar[bool] = True  # a query can reach any column, under any name

    columns: list[str]
    preview: list[list[Any]]  # the first rows: all that a terminal needs
    rows: Rows
    warnings: list[str]
    demo: bool

    @property
    def records(self) -> list[dict[str, Any]]:
        rows = self.rows.first(self.rows.count)
        return [dict(zip(self.columns, map(_plain, row), strict=True)) for row in rows]


def build(options: SqlOptions, context: Context) -> Sql:
    rows = run_query(options.query, context.run, periods.zone(options.tz).key, clock.now())
    preview = [list(map(_cell, row)) for row in rows.first(PREVIEW_ROWS)]
    return Sql(_distinct(rows.columns), preview, rows, context.warnings, context.demo)


def table(result: Sql) -> tuple[list[str], Iterator[list[Any]]]:
    return result.columns, (list(map(_cell, row)) for row in result.rows.first(result.rows.count))


def _distinct(names: list[str]) -> list[str]:
    """A repeated name takes the first free number: `model`, `model_1`."""
    chosen: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in itertools.count(1))
        free = (each for each in numbered if each not in names and each not in chosen)
        chosen.append(next(free) if name in chosen else name)
    return chosen


def _plain(value: Any) -> Any:
    """The value in JSON's own types."""
    if value is None or isinstance(value, (str, int)):
        return value
    match value:
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case list() | tuple():
            return list(map(_plain, value))
        case dict():
            return {str(_cell(key)): _plain(item) for key, item in value.items()}
        case _:
            return msgspec.to_builtins(value)


def _cell(value: Any) -> Any:
    """A number, text or nothing. Anything else is spelled as in JSON."""
    value = _plain(value)
    return msgspec.json.encode(value).decode() if isinstance(value, (bool, list, dict)) else value
