"""Judged work."""

import pandera.polars as pa
import polars as pl

from ...settings.outcomes import RESULTS, STRENGTHS
from .base import Time, holds


class Outcomes(pa.DataFrameModel):
    execution_id: str = pa.Field(unique=True)
    time: Time
    result: str = pa.Field(isin=RESULTS)
    strength: str = pa.Field(isin=STRENGTHS)
    session_id: str = pa.Field(nullable=True)
    workflow_id: str = pa.Field(nullable=True)
    attention_minutes: float = pa.Field(ge=0, nullable=True)


class TurnOutcomes(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    execution_id: str
    result: str = pa.Field(isin=RESULTS)


class LastVerifier(pa.DataFrameModel):
    session_id: str = pa.Field(unique=True)
    edited_at: Time = pa.Field(nullable=True)
    verified_at: Time = pa.Field(nullable=True)
    passed: bool = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def the_verifier_follows_the_edit(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("verified_at") >= pl.col("edited_at"))
