"""Budgets' windows and forecasts."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .habits import Findings


class BudgetWindows(pa.DataFrameModel):
    name: str
    window: str = pa.Field(isin=["daily", "weekly", "monthly"])
    basis: str = pa.Field(isin=["spend", "equivalent", "tokens"])
    limit: float = pa.Field(gt=0)
    opened_at: Time
    resets_at: Time
    used: float = pa.Field(ge=0, nullable=True)
    used_percent: float = pa.Field(ge=0, nullable=True)
    state: str = pa.Field(isin=["ok", "partial", "unknown", "warning", "critical", "exceeded"])

    @pa.dataframe_check
    @classmethod
    def a_budget_has_each_window_once(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.struct("name", "window").is_unique())

    @pa.dataframe_check
    @classmethod
    def ok_leaves_no_turn_out(cls, data: pa.PolarsData) -> pl.LazyFrame:
        left_out = pl.sum_horizontal("unpriced_turns", "unknown_billing_turns", "unknown_usage")
        return holds(data, (pl.col("state") != "ok") | (left_out == 0))


class BudgetHistory(pa.DataFrameModel):
    basis: str = pa.Field(isin=["spend", "tokens"])
    workflow_id: str = pa.Field(nullable=True)
    agent_id: str = pa.Field(nullable=True)
    as_of: pl.Date

    @pa.dataframe_check
    @classmethod
    def each_series_comes_once(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.struct("basis", "workflow_id", "agent_id").is_unique())


class FittedBudgetTrends(BudgetHistory):
    method: str = pa.Field(isin=["holt", "linear"])
    level: float
    trend: float


class BudgetOutlook(BudgetWindows):
    projected: float = pa.Field(nullable=True)
    reaches_limit_on: pl.Date = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_forecast_only_adds(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("projected") >= pl.col("used"))


BudgetFindings = Findings
