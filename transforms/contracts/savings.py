"""The coach's ledger, its holdout, and graduation."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds
from .habits import Findings


class DecisionAnswers(pa.DataFrameModel):
    decision_id: str
    time: Time
    answer: str
    actor: str = pa.Field(nullable=True)


class SettledDecisions(pa.DataFrameModel):
    decision_id: str = pa.Field(unique=True)
    eligible: bool
    held: bool

    @pa.dataframe_check
    @classmethod
    def an_answered_tip_has_no_outcome(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("answer").is_null() | pl.col("outcome").is_null())


class OfKind(pa.DataFrameModel):
    kind: str = pa.Field(unique=True)


class TipAnswers(OfKind):
    given: int = pa.Field(gt=0)
    snoozed_percent: float = pa.Field(ge=0, le=100, nullable=True)


class UnsaidTips(pa.DataFrameModel):
    kind: str
    why: str
    tips: int = pa.Field(gt=0)


class BudgetSessions(pa.DataFrameModel):
    session_id: str = pa.Field(unique=True)
    api_equivalent_usd: float = pa.Field(ge=0, nullable=True)
    unpriced_turns: int = pa.Field(ge=0)


class GuardedReads(pa.DataFrameModel):
    saved_tokens: int = pa.Field(ge=0)

    @pa.dataframe_check
    @classmethod
    def each_is_let_through_or_refused(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("let_through") + pl.col("refused") == pl.col("rereads"))


class ForecastResults(pa.DataFrameModel):
    provider: str
    resets_at: Time
    result: str = pa.Field(isin=["came_true", "lasted", "unforecast", "open"])


class BudgetSteps(pa.DataFrameModel):
    step: str = pa.Field(unique=True)
    sessions: int = pa.Field(ge=0)


class ForecastCounts(pa.DataFrameModel):
    came_true: int = pa.Field(ge=0)
    lasted: int = pa.Field(ge=0)
    open: int = pa.Field(ge=0)
    unforecast: int = pa.Field(ge=0)


class FullestWindow(pa.DataFrameModel):
    provider: str = pa.Field(unique=True)
    used_percent: float = pa.Field(ge=0)


class OfEpisode(pa.DataFrameModel):
    kind: str
    session_id: str

    @pa.dataframe_check
    @classmethod
    def a_session_counts_once(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.struct("kind", "session_id").is_unique())


class TipSessions(OfEpisode):
    held: bool
    spend_after_usd: float = pa.Field(ge=0, nullable=True)
    compacted: bool


class TipCommits(OfEpisode):
    committed: bool


class HoldoutSavings(OfKind):
    estimate: float = pa.Field(nullable=True)
    established: bool
    harm: bool = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def zero_is_outside_an_established_interval(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("established") == ((pl.col("low") > 0) | (pl.col("high") < 0)))


class SavingsLedger(OfKind):
    shown: int = pa.Field(ge=0)
    held: int = pa.Field(ge=0)
    expected_usd: float = pa.Field(nullable=True)
    realized_usd: float = pa.Field(nullable=True)


class TokenSavings(pa.DataFrameModel):
    time: Time
    sent: int = pa.Field(ge=0, nullable=True)
    saved: int = pa.Field(ge=0, nullable=True)


class Graduation(OfKind):
    stage: str = pa.Field(isin=["shadow", "advise", "act"])
    next_stage: str = pa.Field(isin=["advise", "act"], nullable=True)
    ready: bool


LatestDecisions = SettledDecisions
GraduationFindings = GuardFindings = TipFindings = CoachFindings = StaleFindings = Findings
