"""Batches of encoded rows as Polars frames, one row for each id."""

from collections.abc import Iterable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec
import polars as pl

from ..transforms.identity import one_per_id
from .discovery import Fault, File
from .extract import Batch
from .readers.agent import Position
from .readers.rows import TABLES, Scope
from .repositories import repository_of

TIME = pl.Datetime("ms", "UTC")
DTYPES = {str: pl.String(), int: pl.Int64(), float: pl.Float64(), bool: pl.Boolean()}


class Extract(NamedTuple):
    tables: dict[str, pl.LazyFrame]  # lazy, so that a column nobody asks for is never spelled out
    positions: list[tuple[File, Position]]
    faults: list[Fault]


def id_column(table: str) -> str:
    return f"{table.removesuffix('s')}_id"


def gather(batches: Iterable[Batch], tables: Iterable[str], machine: str) -> Extract:
    parts = {table: [pl.DataFrame(schema=_fields(TABLES[table]))] for table in tables}
    scopes: list[Scope] = []
    extract = Extract({}, [], [])
    for batch in batches:
        for table, frames in parts.items():
            if encoded := batch.tables.get(table):
                frames.append(_decoded(encoded, table, len(scopes)))
        scopes += batch.scopes
        extract.positions.extend(batch.positions)
        extract.faults.extend(batch.faults)
    places = _places(scopes, machine)
    for table in list(parts):
        extract.tables[table] = _distinct(pl.concat(parts.pop(table)), table, places)
    return extract


def _decoded(encoded: bytes, table: str, first_scope: int) -> pl.DataFrame:
    columns, fields = msgspec.msgpack.decode(encoded), _fields(TABLES[table])
    height = max(map(len, columns))
    series = {
        name: pl.Series(name, values, dtype)
        for (name, dtype), values in zip(fields.items(), columns, strict=True)
    }
    series["scope"] += first_scope
    return pl.DataFrame(
        [
            each if len(each) == height else each.new_from_index(0, height)
            for each in series.values()
        ]
    )


@cache
def schema(table: str) -> pl.Schema:
    return _complete(
        pl.DataFrame(schema=_fields(TABLES[table])), table, _places([], "")
    ).collect_schema()


def _places(scopes: list[Scope], machine: str) -> pl.DataFrame:
    repository = cache(repository_of)
    columns = _fields(Scope) | {"repository": pl.String(), "remote": pl.String()}
    rows = [(*scope, *repository(scope.directory)) for scope in scopes]
    return pl.DataFrame(rows, columns, orient="row").with_columns(machine=pl.lit(machine))


def _distinct(rows: pl.DataFrame, table: str, places: pl.DataFrame) -> pl.LazyFrame:
    """Few rows have copies, so only those are compared in full."""
    if table == "turns" and "proxy" in places["source"]:  # its copies may have other ids
        return one_per_id(_complete(rows, table, places).collect(), id_column(table)).lazy()
    copied = rows["id"].hash().is_duplicated()
    if not copied.any():
        return _complete(rows, table, places)
    # Each scope's last row comes along, since the choice may turn on when a session ended.
    compared = copied | rows.select(pl.col("at") == pl.col("at").max().over("scope")).to_series()
    chosen = one_per_id(_complete(rows.filter(compared), table, places).collect(), id_column(table))
    others = (
        rows.with_columns(compared=compared).lazy().filter(~pl.col("compared")).drop("compared")
    )
    return pl.concat([_complete(others, table, places), chosen.lazy()])


def _complete(rows: pl.DataFrame | pl.LazyFrame, table: str, places: pl.DataFrame) -> pl.LazyFrame:
    """Spell out each row's scope, and give times their type."""
    return (
        rows.lazy()
        .with_columns(pl.lit(column).gather(pl.col("scope")) for column in places)
        .drop("scope")
        .with_columns(pl.col("^(.*_)?at$").cast(TIME))
        .rename({"id": id_column(table), "at": "time"})  # AT is a keyword in SQL
    )


@cache
def _fields(shape: type) -> dict[str, pl.DataType]:
    return {name: _dtype(hint) for name, hint in get_type_hints(shape).items()}


def _dtype(hint: Any) -> pl.DataType:
    if get_origin(hint) in (Union, UnionType):
        return _dtype(next(each for each in get_args(hint) if each is not NoneType))
    return pl.String() if get_origin(hint) is Literal else DTYPES[hint]
