"""What the charts draw."""

from datetime import date

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .usage import UsageTotal


class WindowCurves(pa.DataFrameModel):
    time: Time
    gone_percent: float = pa.Field(ge=0, le=100)
    used_percent: float = pa.Field(ge=0, le=100)

    @pa.dataframe_check
    def never_goes_back(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("gone_percent").diff().over("instance") > 0)


class DailyUsage(UsageTotal):
    day: date
    model: str = pa.Field(nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["day", "model"]
