"""Avoidable usage, and the size of a plan's window."""

import pandera.polars as pa


class TokensPerPercent(pa.DataFrameModel):
    provider: str = pa.Field(unique=True)
    window: str
    tokens_per_percent: float = pa.Field(gt=0)
    instances: int = pa.Field(gt=0)
