"""Seats, their use and what is left of them."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .habits import Findings


class Seated(pa.DataFrameModel):
    provider: str
    account: str = pa.Field(nullable=True)


class Seats(Seated):
    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "account"]


class SeatUsage(Seats):
    today_tokens: int = pa.Field(ge=0)
    month_tokens: int = pa.Field(ge=0)

    @pa.dataframe_check
    def no_turn_is_both_covered_and_metered(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(
            data, pl.col("covered_turns") + pl.col("metered_turns") <= pl.col("month_turns")
        )


class PlanUse(Seats):
    plan_used_percent: float = pa.Field(ge=0, le=100, nullable=True)
    on_plan_percent: float = pa.Field(ge=0, le=100, nullable=True)


class VendorSpend(Seats):
    used_percent: float = pa.Field(ge=0)
    resets_at: Time = pa.Field(nullable=True)


class PlanWindows(Seated):
    name: str
    used_percent: float = pa.Field(ge=0, le=100, nullable=True)
    resets_at: Time = pa.Field(nullable=True)


class PlanHeadroom(Seats):
    overage_risk: str = pa.Field(isin=["high", "medium", "low", "unknown"])
    left_percent: float = pa.Field(ge=0, le=100, nullable=True)

    @pa.dataframe_check
    def risk_is_unknown_only_with_no_figure(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(
            data, (pl.col("overage_risk") == "unknown") == pl.col("left_percent").is_null()
        )


CurrentPlans = KnownAccounts = Seats
EstimatedWindows = PeriodWindows = PlanWindows
WindowFindings = SourceFindings = DxFindings = SessionFindings = Findings
