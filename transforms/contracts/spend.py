"""Spend by key, and its forecast."""

from datetime import date

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .usage import UsageTotal


class MatchingSessions(pa.DataFrameModel):
    session_id: str = pa.Field(unique=True)
    first_at: Time
    last_at: Time


class SpendTotal(UsageTotal):
    billed_usd: float = pa.Field(ge=0, nullable=True)
    plan_covered_usd: float = pa.Field(ge=0, nullable=True)
    unknown_billed_turns: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def billed_is_null_only_when_no_bill_is_known(cls, data: pa.PolarsData) -> pl.LazyFrame:
        none_known = pl.col("unknown_billed_turns") == pl.col("turns")
        return holds(data, pl.col("billed_usd").is_null() == none_known)


class SpendByKey(SpendTotal):
    key: str = pa.Field(unique=True, nullable=True)
    turns: int = pa.Field(gt=0)


class SpendRows(SpendByKey):
    pass


class SpendOthers(SpendTotal):
    keys: int = pa.Field(gt=0)


class KeyCoverage(pa.DataFrameModel):
    tagged_percent: float = pa.Field(ge=0, le=100.001, nullable=True)
    measured_by: str = pa.Field(isin=["value", "turns"])
    untagged_turns: int = pa.Field(ge=0)
    no_directory_turns: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def no_directory_is_part_of_untagged(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("no_directory_turns") <= pl.col("untagged_turns"))


class ClosedDays(pa.DataFrameModel):
    day: date = pa.Field(unique=True)
    api_equivalent_usd: float = pa.Field(ge=0)
    unpriced_turns: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def no_day_is_left_out(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("day").diff().dt.total_days() == 1)


class ValueHistory(pa.DataFrameModel):
    amounts: pl.List = pa.Field(dtype_kwargs={"inner": pl.Float64})


class ValueTrend(ValueHistory):
    method: str = pa.Field(isin=["holt", "linear"])
    level: float
    trend: float
    sigma: float = pa.Field(ge=0, nullable=True)


class ForecastTotal(pa.DataFrameModel):
    history_days: int = pa.Field(ge=0)
    unpriced_turns: int = pa.Field(ge=0)
    spike_day: date = pa.Field(nullable=True)
    method: str = pa.Field(isin=["holt", "linear"], nullable=True)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)


class ForecastByDay(pa.DataFrameModel):
    day: date = pa.Field(unique=True)
    method: str = pa.Field(isin=["holt", "linear"])
    api_equivalent_usd: float = pa.Field(ge=0)
    low_usd: float = pa.Field(ge=0, nullable=True)
    high_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def the_band_holds_the_forecast(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("api_equivalent_usd").is_between("low_usd", "high_usd"))
