"""The coach's session budget."""

import pandera.polars as pa


class UsualSession(pa.DataFrameModel):
    sessions: int = pa.Field(ge=0)
    answers: int = pa.Field(ge=0)
    expected: int = pa.Field(ge=0)
    percentile: int = pa.Field(isin=[90, 95])
    percentile_usd: float = pa.Field(ge=0, nullable=True)
