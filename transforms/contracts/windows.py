"""Rate-limit windows."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds


class Windowed(pa.DataFrameModel):
    provider: str
    account: str
    series: str
    window_minutes: int = pa.Field(nullable=True)
    name: str
    opened_at: Time = pa.Field(nullable=True)
    resets_at: Time = pa.Field(nullable=True)

    @pa.dataframe_check
    def opens_before_it_resets(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("opened_at") < pl.col("resets_at"))


class WindowReadings(Windowed):
    time: Time
    used_percent: float = pa.Field(ge=0, le=100)

    @pa.dataframe_check
    def never_falls_within_an_instance(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("used_percent").diff().over("instance") >= 0)


class WindowInstances(Windowed):
    peak_percent: float = pa.Field(ge=0, le=100)
    read_at: Time
    ended_at: Time = pa.Field(nullable=True)
    ended: bool

    @pa.dataframe_check
    def ends_by_its_reset(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("ended_at") <= pl.col("resets_at"))


class WindowPace(Windowed):
    state: str = pa.Field(isin=["open", "used_up", "reset"])
    used_percent: float = pa.Field(ge=0, le=100, nullable=True)
    delta_percent: int = pa.Field(ge=-100, le=100, nullable=True)
    runs_out_at: Time = pa.Field(nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "account", "series", "window_minutes"]

    @pa.dataframe_check
    def runs_out_before_it_resets(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("runs_out_at") < pl.col("resets_at"))
