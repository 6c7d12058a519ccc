"""Avoidable usage, and the size of a plan's window."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.waste import CLASSES
from .base import Time, holds
from .habits import Findings


class WindowSizes(pa.DataFrameModel):
    provider: str = pa.Field(unique=True)
    window: str
    tokens_per_percent: float = pa.Field(gt=0)
    usd_per_percent: float = pa.Field(gt=0, nullable=True)
    instances: int = pa.Field(gt=0)


class OfTurn(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)


class AgentTurns(OfTurn):
    time: Time
    context: int = pa.Field(ge=0)
    max_context_tokens: int = pa.Field(gt=0)


class RereadWaste(OfTurn):
    reread: int = pa.Field(ge=0)


class RebuildWaste(OfTurn):
    rebuilt: int = pa.Field(gt=0)


class OverTierWaste(OfTurn):
    advised_model: str
    advised_usd: float = pa.Field(ge=0, nullable=True)


class LoopWaste(OfTurn):
    whole: bool
    grew: int = pa.Field(ge=0)


class OversizeWaste(OfTurn):
    oversize: int = pa.Field(gt=0)


class SessionVerdicts(pa.DataFrameModel):
    session_id: str = pa.Field(unique=True)
    verdict: str = pa.Field(isin=["fruitful", "running", "unjudged", "abandoned"])


class Amount(pa.DataFrameModel):
    tokens: int = pa.Field(ge=0)
    usd: float = pa.Field(ge=0, nullable=True)


class JudgedTurns(OfTurn, Amount):
    fills_window: bool


class WastedTurns(Amount):
    turn_id: str
    class_: str = pa.Field(alias="class", isin=list(CLASSES))

    @pa.dataframe_check
    @classmethod
    def a_turn_is_in_a_class_once(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.struct("turn_id", "class").is_unique())


class WasteByClass(Amount):
    class_: str = pa.Field(alias="class", unique=True)
    turns: int = pa.Field(ge=0)
    measured: bool


class WasteTotals(Amount):
    part: str = pa.Field(unique=True)

    @pa.dataframe_check
    @classmethod
    def no_more_is_avoidable_than_was_used(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("tokens") <= pl.col("tokens").first())


class WasteShares(pa.DataFrameModel):
    part: str
    provider: str
    window: str
    percent: float = pa.Field(ge=0)


class WasteLimits(pa.DataFrameModel):
    harness: str
    max_context_tokens: int = pa.Field(gt=0)
    compact_at_tokens: int = pa.Field(gt=0, nullable=True)


class RealizedSavings(Amount):
    refusals: int = pa.Field(ge=0)
    measured: bool


UnjudgedSessions = SessionVerdicts
AbandonedWaste = OfTurn
WasteFindings = Findings
