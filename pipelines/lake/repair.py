"""`lake check`: find what is wrong with the stored files, and mend what can be."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandera.errors
import polars as pl

from ...settings import clock
from ...settings.files import private_folder
from ...transforms.contracts.base import contract_of
from ..frames import id_column
from ..readers.rows import LAKE_TABLES
from .layout import DamagedLake, Lake
from .partitions import UNREADABLE, damaged, read, upsert


class Problem(NamedTuple):
    path: Path
    cause: str
    moved_to: Path | None = None


def repair(lake: Lake) -> list[Problem]:
    """Set bad files aside. The next refresh sees them gone, and reads every transcript again."""
    problems: list[Problem] = []
    with lake.lock():
        try:
            lake.manifest()
        except DamagedLake:
            problems.append(_restore_manifest(lake))
        for table in LAKE_TABLES:
            for month in lake.months(table):
                problems += _check_partition(lake, table, month)
            problems += _merge_copies(lake, table)
        for other in lake.others().values():
            cause = "it is not readable, and the next sync takes it in again"
            problems += [_set_aside(lake, path, cause) for path in damaged(other)]
    return problems


def _restore_manifest(lake: Lake) -> Problem:
    problem = _set_aside(lake, lake.root / "lake.json", "it is not valid")
    with suppress(DamagedLake):
        if spare := Lake(lake.state).manifest():
            lake.save(spare)
            return problem._replace(cause="it was not valid, and its spare copy is in its place")
    return problem._replace(
        cause="it is not valid: the machine gets a new id, and what you had forgotten may come back"
    )


def _check_partition(lake: Lake, table: str, month: str) -> list[Problem]:
    path = lake.partition(table, month)
    path.open("rb").close()  # a file that we may not open is not damaged
    try:
        rows = read(lake, table, [month])
    except UNREADABLE:
        return [_set_aside(lake, path, "it is not a readable Parquet file of this table")]
    rows = rows.unique(id_column(table), maintain_order=True)
    try:
        contract_of(table).validate(rows, lazy=True)
    except pandera.errors.SchemaErrors as error:
        cases = error.failure_cases
        broken = sorted({f"{column}: {check}" for column, check in cases["column", "check"].rows()})
        problem = _set_aside(lake, path, f"rows break the contract ({'; '.join(broken)})")
        if not cases["index"].has_nulls():  # else the fault is the whole file's
            sound = rows.filter(~pl.int_range(pl.len()).is_in(cases["index"].implode()))
            upsert(lake, table, sound, None)
            (lake.state / "cursors").unlink(missing_ok=True)
        return [problem]
    return []


def _merge_copies(lake: Lake, table: str) -> list[Problem]:
    copies = read(lake, table, lake.months(table), pl.col(id_column(table)).is_duplicated())
    if copies.is_empty():
        return []
    extra = -upsert(lake, table, copies, None)
    return [Problem(lake.root / table, f"{extra} rows repeated a key, and were merged")]


def _set_aside(lake: Lake, path: Path, cause: str) -> Problem:
    name = "-".join(path.relative_to(lake.root).parts)
    stamp = f"{clock.now():%Y%m%dT%H%M%S}-{os.urandom(2).hex()}"
    moved = private_folder(lake.state / "damaged") / f"{stamp}-{name}.bad"
    path.rename(moved)
    lake.git_cursors.unlink(missing_ok=True)
    return Problem(path, cause, moved)
