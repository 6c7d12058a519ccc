"""Tasks, and what is told of each."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.story import FRICTIONS
from .base import Time, holds

BOUNDARIES = ["new_session", "idle_gap", "window_start"]


class TaskInstructions(pa.DataFrameModel):
    instruction_id: str = pa.Field(unique=True)
    task_id: str
    number: int = pa.Field(ge=1)
    boundary: str = pa.Field(isin=BOUNDARIES, nullable=True)

    @pa.dataframe_check
    @classmethod
    def only_the_first_has_a_boundary(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("boundary").is_not_null() == (pl.col("number") == 1))


class ToldTasks(pa.DataFrameModel):
    task_id: str = pa.Field(unique=True)
    boundary: str = pa.Field(isin=BOUNDARIES)
    started_at: Time
    seconds: float = pa.Field(ge=0)
    instructions: int = pa.Field(ge=1)
    turns: int = pa.Field(ge=0)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def the_peak_is_part_of_what_was_carried(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("peak_context_tokens") <= pl.col("context_carried_tokens"))


class TaskFrictions(pa.DataFrameModel):
    task_id: str
    instruction: int = pa.Field(ge=1)
    kind: str = pa.Field(isin=FRICTIONS)


class TaskFiles(pa.DataFrameModel):
    task_id: str
    path: str
    edits: int = pa.Field(ge=1)


class RecurringFiles(pa.DataFrameModel):
    path: str = pa.Field(unique=True)
    tasks: int = pa.Field(ge=2)
    edits: int = pa.Field(ge=2)


class TaskDays(pa.DataFrameModel):
    day: pl.Date = pa.Field(unique=True)
    seconds: float = pa.Field(ge=0)


class TaskCount(pa.DataFrameModel):
    tasks: int = pa.Field(ge=0)
