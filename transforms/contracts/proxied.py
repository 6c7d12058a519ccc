import pandera.polars as pa

from .base import Time


class ProviderTraffic(pa.DataFrameModel):
    provider: str = pa.Field(unique=True)
    turns: int = pa.Field(ge=0)
    unknown_usage: int = pa.Field(ge=0)


class UncountedResponses(pa.DataFrameModel):
    time: Time
    provider: str
