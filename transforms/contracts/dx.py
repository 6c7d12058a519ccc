"""Episodes, added up."""

from typing import Any

import pandera.polars as pa
import polars as pl

from ...settings.thresholds import grades
from .base import holds
from .episodes import Episodes


def _rate() -> Any:
    return pa.Field(ge=0, le=100, nullable=True)


class ChosenEpisodes(Episodes):
    pass


class LeftOut(pa.DataFrameModel):
    scratch_sessions: int = pa.Field(ge=0)


class Comparable(pa.DataFrameModel):
    prompts: int = pa.Field(ge=0)
    median_turns_per_prompt: float = pa.Field(ge=1, nullable=True)
    median_seconds_per_prompt: float = pa.Field(ge=0, nullable=True)
    rework_rate_pct: float = _rate()
    interrupt_rate_pct: float = _rate()
    first_try_rate_pct: float = _rate()


class DxMetrics(Comparable):
    sessions: int = pa.Field(ge=0)
    total_edits: int = pa.Field(ge=0)
    escalation_rate_pct: float = _rate()
    rejected_rate_pct: float = _rate()
    repeated_rate_pct: float = _rate()
    median_context_growth_tokens: float = pa.Field(gt=0, nullable=True)
    compactions_per_session: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def rework_is_unknown_without_edits(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("rework_rate_pct").is_null() == (pl.col("total_edits") == 0))


class DxByEffort(Comparable):
    model: str = pa.Field(nullable=True)
    effort: str = pa.Field(nullable=True)
    too_small: bool

    class Config:  # pyright: ignore[reportIncompatibleVariableOverride]
        unique = ["model", "effort"]


class DxByProvider(Comparable):
    provider: str = pa.Field(unique=True)
    prompts: int = pa.Field(ge=grades.FEWEST_FOR_PROVIDER)


class DxByContext(pa.DataFrameModel):
    over_tokens: int = pa.Field(unique=True, ge=0, le=grades.LAST_BAND_TOKENS)
    up_to_tokens: int = pa.Field(nullable=True)
    prompts: int = pa.Field(ge=grades.FEWEST_FOR_BAND)
    rejected_rate_pct: float = _rate()
    repeated_rate_pct: float = _rate()


class DxDrift(pa.DataFrameModel):
    line_tokens: int
    repeated_above_pct: float = pa.Field(ge=0, le=100)
    repeated_below_pct: float = pa.Field(ge=0, le=100)

    @pa.dataframe_check
    @classmethod
    def large_contexts_repeat_more(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("repeated_above_pct") >= pl.col("repeated_below_pct"))
