"""The counts and picks that `coach` and `coach stats` show."""

import polars as pl

from ...settings.thresholds.tips import BUDGET_PERCENTS
from ..measures import tally

BUDGET_STEPS = (*BUDGET_PERCENTS, 100, 200)
RESULTS = ("came_true", "lasted", "open", "unforecast")
LATEST = 5


def budget_steps(budget_sessions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per percentage of the session budget, with how many sessions reached it."""
    reached = (tally(pl.col("percent") >= step).alias(str(step)) for step in BUDGET_STEPS)
    return budget_sessions.select(reached).unpivot(variable_name="step", value_name="sessions")


def forecast_counts(forecast_results: pl.LazyFrame) -> pl.LazyFrame:
    """One row for how many windows had each result."""
    return forecast_results.select(tally(pl.col("result") == name).alias(name) for name in RESULTS)


def latest_decisions(settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per decision among the newest few."""
    return settled_decisions.sort("time", "decision_id", descending=True).head(LATEST)


def fullest_window(window_pace: pl.LazyFrame) -> pl.LazyFrame:
    """One row for the open window of which most is used, if any has a reading."""
    return window_pace.drop_nulls("used_percent").sort(-pl.col("used_percent"), "name").head(1)
