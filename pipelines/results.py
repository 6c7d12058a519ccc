"""What the jobs of a refresh stored. Reports read it from here, and so load no job."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from ..settings import clock, paths
from ..settings.config import load_config
from ..settings.files import replacing
from .lake.layout import Lake, configured_lake
from .lake.partitions import UNREADABLE

if TYPE_CHECKING:
    from .runner import Run

LOCK = "later"


class Stored(NamedTuple):
    frame: pl.DataFrame
    time: datetime


def store(name: str, frame: pl.DataFrame) -> None:
    with replacing(path_of(name)) as stream:
        frame.write_parquet(stream, metadata={"time": clock.now().isoformat()})


def stored(name: str) -> Stored | None:
    """None for a result that is missing or damaged: the next refresh makes it again."""
    with suppress(*UNREADABLE, KeyError, ValueError):
        data = path_of(name).read_bytes()
        time = datetime.fromisoformat(pl.read_parquet_metadata(data)["time"])
        return Stored(pl.read_parquet(data), time)
    return None


def jobs_run() -> bool:
    return bool(load_config().storage.enabled and configured_lake().manifest())


def stored_or(name: str, on_the_spot: pl.LazyFrame) -> pl.LazyFrame:
    """For an input: a job's result, with no rows until it has run. With no lake no job runs."""
    if not jobs_run():
        return on_the_spot
    last = stored(name)
    return last.frame.lazy() if last else on_the_spot.clear()


def known_bands(spend_bands: pl.LazyFrame) -> pl.LazyFrame:
    return stored_or("spend_bands", spend_bands)


def current_fit(run: "Run", history: str, fit: str, stored_as: str | None = None) -> pl.DataFrame:
    """The stage `fit`, which adds columns to the stage `history`.

    Loading statsmodels takes over a second, so a stored fit serves while its history stands.
    """
    days, last = run[history].collect(), stored(stored_as or fit)
    if last and last.frame.select(days.columns).equals(days):
        return last.frame
    return run.varied(None, **{history: days.lazy()})[fit].collect()


def current_value_trend(run: "Run") -> pl.DataFrame:
    return current_fit(run, "value_history", "value_trend")


def drop_results(lake: Lake) -> None:
    """Waits for a job in hand, which may have read rows that are now gone."""
    with lake.lock(LOCK), suppress(FileNotFoundError):
        shutil.rmtree(_folder())


def _folder() -> Path:
    return paths.data_dir() / "cache/results"


def path_of(name: str) -> Path:
    return _folder() / f"{name}.parquet"
