"""The lines of a bill."""

import pandera.polars as pa
import polars as pl

from ..money.charges import KEY
from .base import Time, holds
from .fees import FeeCharges


class UsageCharges(pa.DataFrameModel):
    category: str = pa.Field(isin=["Usage", "Purchase"])
    starts_at: Time
    ends_at: Time
    provider: str
    basis: str = pa.Field(isin=["plan", "metered"], nullable=True)
    sku: str = pa.Field(nullable=True)
    list_usd: float = pa.Field(ge=0, nullable=True)
    billed_usd: float = pa.Field(ge=0, nullable=True)
    turns: int = pa.Field(gt=0, nullable=True)
    unpriced_turns: int = pa.Field(ge=0, nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = list(KEY)

    @pa.dataframe_check
    @classmethod
    def a_charge_stays_within_its_month(cls, data: pa.PolarsData) -> pl.LazyFrame:
        start = pl.col("starts_at")
        month_end = start.dt.truncate("1mo").dt.offset_by("1mo")
        return holds(data, pl.col("ends_at").is_between(start, month_end, closed="right"))

    @pa.dataframe_check
    @classmethod
    def usage_under_a_plan_bills_nothing(cls, data: pa.PolarsData) -> pl.LazyFrame:
        covered = (pl.col("category") == "Usage") & (pl.col("basis") == "plan")
        return holds(data, ~covered | pl.col("billed_usd").eq_missing(0))


class OwnFeeCharges(FeeCharges):
    """A part of a fee is a fee."""


class Charges(UsageCharges):
    months: float = pa.Field(gt=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_purchase_has_months_and_usage_has_turns(cls, data: pa.PolarsData) -> pl.LazyFrame:
        purchase = pl.col("category") == "Purchase"
        months, turns = pl.col("months"), pl.col("turns")
        return holds(data, (months.is_not_null() == purchase) & (turns.is_null() == purchase))
