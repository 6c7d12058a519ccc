"""Experiments, and the attempts that `verify` compares."""

import pandera.polars as pa
import polars as pl

from ...settings.outcomes import RESULTS
from ...settings.thresholds.trials import (
    ARMS,
    LEFT_OUT,
    LEVELS,
    METRICS,
    MOST_DAYS,
    MOST_PAIRS,
    VERDICTS,
)
from .base import Time, holds


class Experiments(pa.DataFrameModel):
    experiment_id: str = pa.Field(unique=True)
    objective_metric: str = pa.Field(isin=METRICS)
    max_pairs: int = pa.Field(ge=1, le=MOST_PAIRS)
    duration_days: int = pa.Field(ge=1, le=MOST_DAYS)
    started_at: Time
    ends_at: Time


class Assignments(pa.DataFrameModel):
    experiment_id: str
    execution_id: str
    pair: int = pa.Field(ge=1, le=MOST_PAIRS)
    arm: str = pa.Field(isin=ARMS)

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["experiment_id", "pair", "arm"]


class TrialExecutions(Assignments):
    tokens: float = pa.Field(ge=0, nullable=True)
    achieved: bool = pa.Field(nullable=True)


class TrialPairs(pa.DataFrameModel):
    executions: int = pa.Field(isin=[1, 2])
    left_out: str = pa.Field(isin=list(LEFT_OUT), nullable=True)


class Compared(pa.DataFrameModel):
    pairs: int = pa.Field(ge=0)
    improvement_pct: float = pa.Field(lt=100, nullable=True)
    more_pairs: int = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def the_interval_holds_the_estimate(cls, data: pa.PolarsData) -> pl.LazyFrame:
        low, high = pl.col("low_pct") - 1e-6, pl.col("high_pct") + 1e-6
        return holds(data, pl.col("improvement_pct").is_between(low, high))


class TrialResults(Compared):
    experiment_id: str = pa.Field(unique=True)
    state: str = pa.Field(isin=["running", "complete", "expired", "stopped"])
    verdict: str = pa.Field(isin=list(VERDICTS))


class RouteEvidence(Compared):
    level: str = pa.Field(isin=LEVELS)
    expires_at: Time = pa.Field(nullable=True)


class TouchedTurns(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)


class Attempts(pa.DataFrameModel):
    work: str
    number: int = pa.Field(ge=1)
    turns: int = pa.Field(gt=0)
    tokens: int = pa.Field(ge=0)
    touched: bool
    result: str = pa.Field(isin=RESULTS, nullable=True)


class ObservedDifference(pa.DataFrameModel):
    harm: bool = pa.Field(nullable=True)
