"""Usage, added up."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds


class UsageTotal(pa.DataFrameModel):
    turns: int = pa.Field(ge=0)
    input_tokens: int = pa.Field(ge=0)
    output_tokens: int = pa.Field(ge=0)
    cache_read_tokens: int = pa.Field(ge=0)
    cache_write_tokens: int = pa.Field(ge=0)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)
    unpriced_turns: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def value_is_null_only_when_nothing_is_priced(cls, data: pa.PolarsData) -> pl.LazyFrame:
        nothing_priced = pl.col("unpriced_turns") == pl.col("turns")
        return holds(data, pl.col("api_equivalent_usd").is_null() == nothing_priced)


class UsageByModel(UsageTotal):
    harness: str
    model: str = pa.Field(nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["harness", "model"]


class RecentUsage(pa.DataFrameModel):
    provider: str
    period: str = pa.Field(isin=("24h", "30d"))
    tokens: int = pa.Field(ge=0)
    api_equivalent: float = pa.Field(ge=0, nullable=True)
    cost: float = pa.Field(ge=0, nullable=True)
    unpriced_share: float = pa.Field(ge=0, le=100, nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "period"]


class UsageByHour(UsageTotal):
    hour: Time = pa.Field(unique=True)


class BurnRate(UsageTotal):
    tokens_per_hour: float = pa.Field(ge=0)
    usd_per_hour: float = pa.Field(ge=0, nullable=True)


class CacheTotal(UsageTotal):
    hit_percent: float = pa.Field(ge=0, le=100, nullable=True)


class CacheByModel(UsageByModel):
    hit_percent: float = pa.Field(ge=0, le=100, nullable=True)
