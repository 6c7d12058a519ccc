"""Usage, added up."""

import pandera.polars as pa
import polars as pl

from .base import holds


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
