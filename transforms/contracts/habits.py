"""Wasteful habits, and findings."""

import pandera.polars as pa

from .base import Time


class Rereads(pa.DataFrameModel):
    step_id: str = pa.Field(unique=True)
    time: Time
    session_id: str
    path: str
    tokens: int = pa.Field(ge=0)


class InstructionCarriage(pa.DataFrameModel):
    harness: str
    path: str
    turns: int = pa.Field(gt=0)
    carried: float = pa.Field(ge=0)


class InstructionLoad(pa.DataFrameModel):
    path: str = pa.Field(unique=True)
    turns: int = pa.Field(gt=0)
    tokens: int = pa.Field(ge=0)
    carried_tokens: int = pa.Field(ge=0)
    share_percent: float = pa.Field(ge=0, le=100.001)


class InstructionCosts(InstructionLoad):
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)
    unpriced_turns: int = pa.Field(ge=0)


class FlagshipModels(pa.DataFrameModel):
    model: str = pa.Field(unique=True)


class RecentModels(pa.DataFrameModel):
    harness: str
    provider: str
    models: list[str]


class Findings(pa.DataFrameModel):
    id: str = pa.Field(unique=True)
    kind: str
    level: str = pa.Field(isin=["warn", "notice", "info"])
    figures: str = pa.Field(str_startswith="{")


RereadFindings = InstructionFindings = LookupFindings = CheckupFindings = Findings
