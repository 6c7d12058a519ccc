"""Workflows, and the growth of context."""

import pandera.polars as pa

from .base import Time


class PreparedWorkflows(pa.DataFrameModel):
    prepared_id: str
    session_id: str
    time: Time


class WorkflowTurns(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    workflow_id: str


class ContextSteps(pa.DataFrameModel):
    time: Time
    context_tokens: int = pa.Field(ge=0)
    context_growth_tokens: int = pa.Field(nullable=True)


class ContextGrowth(pa.DataFrameModel):
    first_tokens: int = pa.Field(ge=0, nullable=True)
    last_tokens: int = pa.Field(ge=0, nullable=True)
    peak_tokens: int = pa.Field(ge=0, nullable=True)
