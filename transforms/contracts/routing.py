"""Routes, and what they save."""

import pandera.polars as pa

from .base import Time

STATUSES = ("applied", "recommended", "held", "refused", "proposed", "approved", "denied")


class ReroutedTurns(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    rule: int = pa.Field(ge=0)
    routed_usd: float = pa.Field(ge=0, nullable=True)
    saving_usd: float = pa.Field(nullable=True)


class RuleSavings(pa.DataFrameModel):
    rule: int = pa.Field(unique=True)
    turns: int = pa.Field(gt=0)
    unpriced_turns: int = pa.Field(ge=0)
    saving_usd: float = pa.Field(nullable=True)


class RouteDecisions(pa.DataFrameModel):
    decision_id: str = pa.Field(unique=True)
    time: Time
    status: str = pa.Field(isin=STATUSES)


class Compressions(pa.DataFrameModel):
    decision_id: str = pa.Field(unique=True)
    status: str = pa.Field(isin=("applied", "recovered"))
    tokens_saved: int = pa.Field(ge=0)


class Optimizations(RouteDecisions):
    status: str = pa.Field(isin=(*STATUSES, "recovered"))
    saving_usd: float = pa.Field(nullable=True)
