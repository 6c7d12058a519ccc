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
    tables: dict[str, pl.DataFrame]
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
            if encoded := batch.tables[table]:
                frame = pl.read_ndjson(bytes(encoded), schema=_fields(TABLES[table]))
                frames.append(frame.with_columns(pl.col("scope") + len(scopes)))
        scopes += batch.scopes
        extract.positions.extend(batch.positions)
        extract.faults.extend(batch.faults)
    places = _places(scopes, machine)
    for table in list(parts):
        rows = _complete(pl.concat(parts.pop(table)), table, places)
        extract.tables[table] = one_per_id(rows, id_column(table))
    return extract


@cache
def schema(table: str) -> pl.Schema:
    return _complete(pl.DataFrame(schema=_fields(TABLES[table])), table, _places([], "")).schema


def _places(scopes: list[Scope], machine: str) -> pl.DataFrame:
    repository = cache(repository_of)
    columns = _fields(Scope) | {"repository": pl.String(), "remote": pl.String()}
    rows = [(*scope, *repository(scope.directory)) for scope in scopes]
    return pl.DataFrame(rows, columns, orient="row").with_columns(machine=pl.lit(machine))


def _complete(rows: pl.DataFrame, table: str, places: pl.DataFrame) -> pl.DataFrame:
    """Put back the defaults that encoding left out, and spell out each row's scope."""
    defaults = [
        pl.col(field.name).fill_null(field.default)
        for field in msgspec.structs.fields(TABLES[table])
        if not field.required and field.default is not None
    ]
    return (
        rows.drop("scope")
        .hstack(places[rows["scope"]])
        .with_columns(defaults)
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
