"""Reading the other machines' rows beside this one's.

Each machine's rows are stored apart and merged when read. So a machine publishes just what it
read itself, can withdraw it, and the order of syncs cannot matter.
"""

import io
from contextlib import ExitStack, suppress

import polars as pl

from ...settings.clock import Window
from ...settings.config import load_config
from ...settings.files import write_file
from ...transforms.identity import across_machines, earliest_times
from ..frames import id_column
from .layout import Lake, configured_lake
from .partitions import UNREADABLE, months_in, read, scan, scan_files

EARLIEST = "earliest.parquet"


def with_others(
    lake: Lake, table: str, own: pl.LazyFrame, window: Window, handles: ExitStack
) -> pl.LazyFrame:
    if not (others := lake.others()) or not (manifest := lake.manifest()):
        return own
    parts = {
        machine: scan(other, table, months, handles)
        for machine, other in others.items()
        if (months := months_in(other, table, window))
    }
    parts[manifest.machine] = own.with_columns(machine=pl.lit(manifest.machine))
    rows = pl.concat(parts[machine] for machine in sorted(parts))  # one order on every machine
    if table == "turns" and (earliest := _earliest(lake)) is not None and len(earliest):
        time = pl.col("turn_id").replace_strict(*earliest.get_columns(), default=pl.col("time"))
        rows = rows.with_columns(time=time)
    return across_machines(rows, id_column(table)) if len(parts) > 1 else rows


def of_others(lake: Lake, table: str, window: Window) -> pl.DataFrame:
    """For a small table. A row that two machines hold is there twice."""
    parts = [read(each, table, months_in(each, table, window)) for each in lake.others().values()]
    return pl.concat([scan_files(table, []).collect(), *parts])


def only_elsewhere(table: str, column: str, window: Window) -> pl.Expr:
    """Whether a row's value in this column is one that other machines have and this one lacks."""
    lake = configured_lake()
    if not load_config().storage.enabled or not (others := lake.others()):
        return pl.lit(False)
    with ExitStack() as handles:
        own, *theirs = (
            scan(each, table, months_in(each, table, window), handles).select(column)
            for each in (lake, *others.values())
        )
        values = pl.concat(theirs).unique().join(own, on=column, how="anti").collect()
    return pl.col(column).is_in(values.to_series().implode())


def note_earliest(lake: Lake) -> None:
    """A report opens only its window's months, so it must be told of copies in earlier ones."""
    if not (others := lake.others()):
        return
    with ExitStack() as handles:
        lakes = (lake, *others.values())
        turns = pl.concat(scan(each, "turns", each.months("turns"), handles) for each in lakes)
        times = earliest_times(turns).collect()
    if (known := _earliest(lake)) is None or not known.equals(times):
        write_file(lake.others_root / EARLIEST, as_parquet(times))


def as_parquet(rows: pl.DataFrame) -> bytes:
    encoded = io.BytesIO()
    rows.write_parquet(encoded)
    return encoded.getvalue()


def _earliest(lake: Lake) -> pl.DataFrame | None:
    with suppress(*UNREADABLE):
        return pl.read_parquet((lake.others_root / EARLIEST).read_bytes())
    return None
