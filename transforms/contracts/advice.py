"""The replay of a plan's windows, and the advice that it gives."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .habits import Findings


class AdvisedPlans(pa.DataFrameModel):
    provider: str
    account: str = pa.Field(nullable=True)
    plan: str = pa.Field(nullable=True)
    family: str = pa.Field(nullable=True)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["provider", "account"]


class CandidateTiers(pa.DataFrameModel):
    provider: str
    plan: str
    monthly_usd: float = pa.Field(gt=0)
    current: bool

    @pa.dataframe_check
    def one_is_current(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("current").sum().over("provider", "account") == 1)


class ReplayedDemand(pa.DataFrameModel):
    account: str
    time: Time
    demand: float = pa.Field(ge=0)
    ended_at: Time

    @pa.dataframe_check
    def is_read_while_open(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("time") <= pl.col("ended_at"))


class ReplayedWindows(pa.DataFrameModel):
    plan: str
    peak_percent: float = pa.Field(ge=0)
    excess: float = pa.Field(ge=0)
    ran_out_at: Time = pa.Field(nullable=True)

    @pa.dataframe_check
    def runs_out_when_full(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("peak_percent") >= 100) == pl.col("ran_out_at").is_not_null())


class ReplayedLockouts(pa.DataFrameModel):
    plan: str
    since: Time
    until: Time

    @pa.dataframe_check
    def none_overlap(cls, data: pa.PolarsData) -> pl.LazyFrame:
        earlier = pl.col("until").shift().over("provider", "account", "plan")
        return holds(data, pl.col("since").is_between(earlier, "until"))


class ReplaySpans(pa.DataFrameModel):
    account: str
    days: float = pa.Field(ge=1)
    windows: int = pa.Field(gt=0)
    confidence: str = pa.Field(isin=["low", "medium"])
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)


class TierOutcomes(CandidateTiers):
    lockouts: int = pa.Field(ge=0)
    blocked_hours: float = pa.Field(ge=0)
    overflow_share: float = pa.Field(ge=0, lt=1)
    floor: bool


class PlanOptions(pa.DataFrameModel):
    plan: str
    kind: str = pa.Field(isin=["plan", "overflow", "api"])
    lockouts: int = pa.Field(ge=0)
    monthly_usd: float = pa.Field(ge=0, nullable=True)
    acceptable: bool

    @pa.dataframe_check
    def only_a_bare_plan_locks_out(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("kind") == "plan") | (pl.col("lockouts") == 0))


class PlanRecommendations(PlanOptions):
    action: str = pa.Field(isin=["switch", "stay", "upgrade"])

    @pa.dataframe_check
    def one_for_each_account(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.struct("provider", "account").is_unique())

    @pa.dataframe_check
    def staying_is_the_current_plan(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("action") == "stay") == pl.col("current"))


CheaperPlans = Findings
