"""The scorecard's figures."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.scorecard import KPIS
from .base import Time, holds


class FirstResponses(pa.DataFrameModel):
    session_id: str = pa.Field(unique=True)
    time: Time
    seconds: float = pa.Field(ge=0)


class KpiValues(pa.DataFrameModel):
    period: str = pa.Field(isin=("current", "baseline"))
    kpi: str = pa.Field(isin=list(KPIS))
    value: float = pa.Field(ge=0)
    samples: int = pa.Field(gt=0)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["period", "kpi"]

    @pa.dataframe_check
    @classmethod
    def a_share_is_at_most_the_whole(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("kpi") == "fvt") | (pl.col("value") <= 100))


class KpiChanges(pa.DataFrameModel):
    kpi: str = pa.Field(isin=list(KPIS), unique=True)
    value: float = pa.Field(ge=0)
    baseline_value: float = pa.Field(ge=0, nullable=True)
    direction: str = pa.Field(isin=("better", "worse", "unchanged"), nullable=True)

    @pa.dataframe_check
    @classmethod
    def only_a_baseline_gives_a_direction(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("direction").is_null() == pl.col("baseline_value").is_null())


class TagCoverage(pa.DataFrameModel):
    any_percent: float = pa.Field(ge=0, le=100, nullable=True)


class ProviderPlanUse(pa.DataFrameModel):
    provider: str = pa.Field(unique=True)
    windows: int = pa.Field(ge=0)
    utilization: float = pa.Field(ge=0, le=100, nullable=True)
    coverage: float = pa.Field(ge=0, le=100, nullable=True)
