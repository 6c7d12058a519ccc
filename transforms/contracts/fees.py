"""Plans' fees, and what plans covered."""

import pandera.polars as pa
import polars as pl

from ..money.payers import REASONS
from .base import Time, holds


class PlanUsage(pa.DataFrameModel):
    plan_period: pl.UInt32 = pa.Field(nullable=True)
    turns: int = pa.Field(gt=0)
    billed_usd: float = pa.Field(ge=0, nullable=True)
    first_at: Time


class BasisReasons(pa.DataFrameModel):
    provider: str
    reason: str = pa.Field(isin=list(REASONS))
    turns: int = pa.Field(gt=0)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "reason"]


class FeeSpans(pa.DataFrameModel):
    provider: str
    account: str = pa.Field(nullable=True)
    plan: str
    starts_at: Time
    ends_at: Time
    paid_monthly_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_span_has_a_length(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("starts_at") < pl.col("ends_at"))


class FeeTotal(pa.DataFrameModel):
    fee_usd: float = pa.Field(ge=0, nullable=True)
    value_multiple: float = pa.Field(ge=0, nullable=True)


class PlanFees(FeeTotal):
    provider: str
    plan: str
    days: float = pa.Field(gt=0)
    covered_usd: float = pa.Field(ge=0, nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "plan"]


class FeeCharges(pa.DataFrameModel):
    category: str = pa.Field(eq="Purchase")
    starts_at: Time
    ends_at: Time
    months: float = pa.Field(gt=0)
    billed_usd: float = pa.Field(ge=0, nullable=True)


class PlanFindings(pa.DataFrameModel):
    id: str = pa.Field(unique=True)
    kind: str = pa.Field(eq="plan-followed")
    figures: str
