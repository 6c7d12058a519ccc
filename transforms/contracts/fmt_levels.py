"""What `fmt` has learned of each command."""

import pandera.polars as pa
import polars as pl

from ..coach.fmt_levels import LEVELS
from .base import holds


class FmtCommands(pa.DataFrameModel):
    command: str = pa.Field(unique=True)
    level: str = pa.Field(isin=LEVELS)
    runs: int = pa.Field(gt=0)
    compressed: int = pa.Field(ge=0)
    recovered: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def only_compressed_runs_are_recovered(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("recovered") <= pl.col("compressed"))


class FmtAdvice(FmtCommands):
    advice: str = pa.Field(isin=["needs_formatter", "lower", "raise", "keep", "too_few_runs"])
    advised_level: str = pa.Field(isin=LEVELS, nullable=True)
    safe: bool
