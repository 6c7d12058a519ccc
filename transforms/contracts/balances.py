"""What vendors were asked for."""

import pandera.polars as pa

from .base import Time


class LatestPolls(pa.DataFrameModel):
    provider: str
    account: str
    kind: str = pa.Field(isin=["window", "balance", "spend", "count"])
    time: Time


class VendorAmounts(pa.DataFrameModel):
    provider: str
    account: str
    kind: str = pa.Field(isin=["balance", "spend", "count"])
    amount: float
    limit: float = pa.Field(gt=0, nullable=True)
    unit: str
    read_at: Time


class VendorBuckets(pa.DataFrameModel):
    provider: str
    account: str
    time: Time
    window_minutes: int = pa.Field(gt=0, nullable=True)
    output_tokens: int = pa.Field(ge=0, nullable=True)
