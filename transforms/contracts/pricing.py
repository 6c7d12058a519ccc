"""Turns with their prices."""

import pandera.polars as pa
import polars as pl

from .base import holds
from .tables import Turns


class PricedTurns(Turns):
    provider: str = pa.Field(ne="google")
    maker: str = pa.Field(nullable=True)
    priced_as: str = pa.Field(nullable=True)
    input_rate: float = pa.Field(ge=0, nullable=True)
    output_rate: float = pa.Field(ge=0, nullable=True)
    cache_read_rate: float = pa.Field(ge=0, nullable=True)
    cache_write_rate: float = pa.Field(ge=0, nullable=True)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_turn_is_priced_wholly_or_not_at_all(cls, data: pa.PolarsData) -> pl.LazyFrame:
        unpriced = pl.col("api_equivalent_usd").is_null()
        parts = pl.col("priced_as", "input_rate", "output_rate").is_null() == unpriced
        cache = pl.col("cache_read_rate", "cache_write_rate").is_null() | ~unpriced
        return holds(data, pl.all_horizontal(parts, cache))
