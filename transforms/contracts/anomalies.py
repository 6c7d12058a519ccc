"""Unusual spend."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.anomalies import FEWEST_DAYS, MEASURES
from .base import holds
from .habits import Findings


class SpendHistories(pa.DataFrameModel):
    day: pl.Date
    measure: str = pa.Field(isin=list(MEASURES))

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["day", "measure"]

    @pa.dataframe_check
    @classmethod
    def enough_days_are_known(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("history").list.drop_nulls().list.len() >= FEWEST_DAYS)


class SpendBands(SpendHistories):
    usual_usd: float = pa.Field(ge=0, nullable=True)
    high_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def the_band_is_above_the_usual(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("usual_usd") <= pl.col("high_usd"))


AnomalyFindings = Findings
OpenAnomalies = Findings


class AnomalyPatterns(Findings):
    pattern: str = pa.Field(nullable=True)
