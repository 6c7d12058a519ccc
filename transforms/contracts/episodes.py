"""Instructions, and what followed each."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds


class EpisodeTurns(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    instruction_id: str
    provider: str
    context: int = pa.Field(ge=0)
    context_rise: int = pa.Field(gt=0, nullable=True)


class EpisodeCalls(pa.DataFrameModel):
    step_id: str = pa.Field(unique=True)
    instruction_id: str
    repeated: bool


class EpisodeEdits(pa.DataFrameModel):
    step_id: str = pa.Field(unique=True)
    instruction_id: str
    path: str = pa.Field(nullable=True)
    rework: bool


class Episodes(pa.DataFrameModel):
    instruction_id: str = pa.Field(unique=True)
    time: Time
    ended_at: Time = pa.Field(nullable=True)
    seconds: float = pa.Field(ge=0, nullable=True)
    harness: str
    session_id: str
    directory: str = pa.Field(nullable=True)
    scratch: bool
    kind: str = pa.Field(isin=["lookup", "research", "edit", "deep"], nullable=True)
    model: str = pa.Field(nullable=True)
    provider: str = pa.Field(nullable=True)
    effort: str = pa.Field(nullable=True)
    turns: int = pa.Field(ge=0)
    tokens: int = pa.Field(ge=0)
    peak_context: int = pa.Field(ge=0, nullable=True)
    tool_calls: int = pa.Field(ge=0)
    repeated_calls: int = pa.Field(ge=0)
    edits: int = pa.Field(ge=0)
    rework_edits: int = pa.Field(ge=0)
    compactions: int = pa.Field(ge=0)
    interrupted: bool = pa.Field(nullable=True)
    escalated: bool = pa.Field(nullable=True)
    rejected: bool = pa.Field(nullable=True)
    first_try: bool = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def only_an_answered_instruction_ends(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("ended_at").is_null() == (pl.col("turns") == 0))

    @pa.dataframe_check
    @classmethod
    def rework_is_part_of_edits(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("rework_edits") <= pl.col("edits"))

    @pa.dataframe_check
    @classmethod
    def repeats_are_part_of_calls(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("repeated_calls") <= pl.col("tool_calls"))
