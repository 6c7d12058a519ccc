"""The lake's Parquet files: one for each table and UTC month."""

import io
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import IO

import polars as pl

from ...settings.clock import Window
from ...settings.files import write_file
from ...transforms.identity import TWIN_REACH, merged
from ..frames import id_column, schema
from ..readers.rows import LAKE_TABLES
from .git_tables import GIT_SCHEMAS
from .layout import DamagedLake, Lake

UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def scan(lake: Lake, table: str, months: Iterable[str], handles: ExitStack) -> pl.LazyFrame:
    """Files are opened here, once: a path would name another file after a writer's rename."""
    files: list[io.BufferedReader] = []
    for month in months:
        with suppress(FileNotFoundError):
            files.append(handles.enter_context(lake.partition(table, month).open("rb")))
    return scan_files(table, files)


def scan_files(table: str, files: Sequence[IO[bytes]]) -> pl.LazyFrame:
    if not files:
        return _empty(table).lazy()
    return pl.scan_parquet(
        list(files), schema=_columns(table), missing_columns="insert", extra_columns="ignore"
    )


def _columns(table: str) -> pl.Schema:
    return GIT_SCHEMAS.get(table) or schema(table)


@cache
def _empty(table: str) -> pl.DataFrame:
    """Making one takes a millisecond, and a refresh asks for dozens."""
    return pl.DataFrame(schema=_columns(table))


def months_in(lake: Lake, table: str, window: Window) -> list[str]:
    first, last = window.since.isoformat()[:7], window.until.isoformat()[:7]
    return [month for month in lake.months(table) if first <= month <= last]


def read(lake: Lake, table: str, months: Iterable[str], *only: pl.Expr) -> pl.DataFrame:
    with ExitStack() as handles:
        return scan(lake, table, months, handles).filter(*only or [True]).collect()


def upsert(lake: Lake, table: str, fresh: pl.DataFrame, superseded: pl.Expr | None) -> int:
    """Merge rows in by id, in place of any that are `superseded`. Returns the rows gained."""
    if fresh.is_empty() and superseded is None:
        return 0
    months = months_touched(lake, table, fresh, superseded)
    stored = read(lake, table, months)
    if table in GIT_SCHEMAS:
        rows = pl.concat([stored, fresh]).unique(id_column(table), keep="last")
    else:
        rows = merged(stored, fresh, id_column(table), superseded)
    before, after = _by_month(stored), _by_month(rows)
    # A row only ever moves to an earlier time, so this order adds it before it removes it.
    for month in months:
        _write(lake, table, month, after.get(month), before.get(month))
    return rows.height - stored.height


def months_touched(
    lake: Lake, table: str, fresh: pl.DataFrame, superseded: pl.Expr | None = None
) -> list[str]:
    """The months of these rows, and any others that hold a copy or a superseded row."""
    if fresh.is_empty() and superseded is None:
        return []
    copies = pl.col(id_column(table)).hash().is_in(fresh[id_column(table)].hash().implode())
    months = set(_by_month(fresh.select("time")))
    others = [month for month in lake.months(table) if month not in months]
    if table == "turns" and others:  # the proxy's copy may have another id, and be over the edge
        time = pl.col("time").dt.truncate("1m").unique()
        near = fresh.select((time - TWIN_REACH).append(time + TWIN_REACH))
        months |= set(_by_month(near)).intersection(others)
    affected = copies if superseded is None else copies | superseded
    return sorted(months | _months_with(lake, table, others, affected))


def delete(lake: Lake, table: str, unwanted: pl.Expr) -> int:
    removed = 0
    for month in sorted(_months_with(lake, table, lake.months(table), unwanted)):
        stored = read(lake, table, [month])
        kept = stored.filter(~unwanted)
        _write(lake, table, month, kept, stored)
        removed += stored.height - kept.height
    return removed


def count(lake: Lake, table: str, rows: pl.Expr) -> int:
    with ExitStack() as handles:
        return scan(lake, table, lake.months(table), handles).select(rows.sum()).collect().item()


def span(lake: Lake, table: str) -> tuple[int, datetime | None, datetime | None]:
    """How many rows a table has, and their first and last time."""
    with ExitStack() as handles:
        rows = scan(lake, table, lake.months(table), handles)
        return rows.select(pl.len(), pl.min("time"), last=pl.max("time")).collect().row(0)


def _months_with(lake: Lake, table: str, months: list[str], rows: pl.Expr) -> set[str]:
    with ExitStack() as handles:
        return set(
            _by_month(scan(lake, table, months, handles).filter(rows).select("time").collect())
        )


def _by_month(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    parts = rows.with_columns(month=pl.col("time").dt.date().dt.month_start()).partition_by(
        "month", as_dict=True, include_key=False
    )
    return {str(month)[:7]: part for (month,), part in parts.items()}


def _write(
    lake: Lake, table: str, month: str, rows: pl.DataFrame | None, stored: pl.DataFrame | None
) -> None:
    path = lake.partition(table, month)
    if rows is None or rows.is_empty():
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
        return
    rows = rows.sort("time", id_column(table))
    if stored is None or not rows.equals(stored):
        encoded = io.BytesIO()
        rows.write_parquet(encoded, compression="snappy")
        write_file(path, encoded.getvalue(), lake.drafts)


def damaged(lake: Lake) -> Generator[Path]:
    for table in LAKE_TABLES:
        for month in lake.months(table):
            try:
                read(lake, table, [month])
            except UNREADABLE:
                yield lake.partition(table, month)
    for other in lake.others().values():
        yield from damaged(other)


@contextmanager
def naming_damage(lake: Lake) -> Generator[None]:
    """Polars cannot say which handle failed, so on a failure look for the file."""
    try:
        yield
    except UNREADABLE as error:
        if path := next(damaged(lake), None):
            raise DamagedLake(path) from error
        raise
