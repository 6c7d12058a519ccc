"""The cost of finished work."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.commits import CHANGE_CLASSES
from ...settings.thresholds.scorecard import UNITS
from .base import holds


class Work(pa.DataFrameModel):
    kind: str = pa.Field(isin=list(UNITS))
    turns: int = pa.Field(ge=0)
    unpriced_turns: int = pa.Field(ge=0)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)


class UnitWork(Work):
    period: str = pa.Field(isin=("current", "baseline"))
    unit: str = pa.Field(nullable=True)
    reason: str = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def has_a_unit_or_a_reason(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("unit").is_null() != pl.col("reason").is_null())


class UnitCosts(Work):
    kind: str = pa.Field(isin=list(UNITS), unique=True)
    units: int = pa.Field(ge=0)
    per_unit_usd: float = pa.Field(ge=0, nullable=True)
    direction: str = pa.Field(isin=("better", "worse", "unchanged"), nullable=True)

    @pa.dataframe_check
    @classmethod
    def no_unit_has_no_cost(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("units") > 0) | pl.col("per_unit_usd").is_null())


class ChangeClassCosts(UnitCosts):
    kind: str = pa.Field(isin=list(CHANGE_CLASSES), unique=True)


class UnitShares(pa.DataFrameModel):
    kind: str = pa.Field(isin=list(UNITS))
    provider: str
    percent: float = pa.Field(gt=0)
    baseline_percent: float = pa.Field(gt=0, nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["kind", "provider"]


class UnplacedWork(Work):
    reason: str

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["kind", "reason"]
