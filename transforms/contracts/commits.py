"""Commits, the turns placed on them, and merged pull requests."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.commits import BASES, CHANGE_CLASSES, REASONS
from .base import Time, holds

HASH = "^[0-9a-f]{40,64}$"


class Commits(pa.DataFrameModel):
    """One row per commit read from a repository. Its rewritten versions share its `change`."""

    commit_id: str = pa.Field(unique=True)
    time: Time
    authored_at: Time
    repository: str
    hash: str = pa.Field(str_matches=HASH)
    change: str = pa.Field(str_matches=HASH)
    subject: str = pa.Field(nullable=True)
    author: str
    yours: bool
    amended: bool
    merge: bool
    reachable: bool
    landed: bool
    pull: int = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_pull_request_has_landed(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("pull").is_null() | pl.col("landed"))


class Placements(pa.DataFrameModel):
    """One row per turn that was placed, under the turn's id and time."""

    placement_id: str = pa.Field(unique=True)
    time: Time
    repository: str
    change: str = pa.Field(str_matches=HASH)
    basis: str = pa.Field(isin=list(BASES))


class AgentCommits(pa.DataFrameModel):
    step_id: str = pa.Field(unique=True)
    change: str
    vouches: bool


class OwnCommits(pa.DataFrameModel):
    hash: str = pa.Field(unique=True)
    change: str = pa.Field(unique=True)
    repository: str
    time: Time
    subject: str
    change_class: str = pa.Field(isin=list(CHANGE_CLASSES))


class CommitMoments(pa.DataFrameModel):
    change: str
    repository: str
    moment: Time


class CommitEvidence(pa.DataFrameModel):
    step_id: str = pa.Field(unique=True)
    change: str = pa.Field(nullable=True)
    basis: str = pa.Field(isin=["printed", "quiet", "files"])


class TurnPlaces(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    repository: str = pa.Field(nullable=True)
    fault: str = pa.Field(isin=list(REASONS), nullable=True)


class TurnCommits(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    hash: str = pa.Field(str_matches=HASH)
    repository: str
    basis: str = pa.Field(isin=list(BASES))


class UnplacedTurns(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    reason: str = pa.Field(isin=list(REASONS))


class CommitPulls(pa.DataFrameModel):
    change: str = pa.Field(unique=True)
    hash: str
    number: int


class MergedPulls(pa.DataFrameModel):
    hash: str = pa.Field(unique=True)
    repository: str
    number: int
    time: Time


class TurnPulls(pa.DataFrameModel):
    turn_id: str = pa.Field(unique=True)
    hash: str
    number: int


class SpendByCommit(pa.DataFrameModel):
    hash: str = pa.Field(unique=True)
    repo: str
    turns: int = pa.Field(gt=0)


class CommitRows(SpendByCommit):
    pass


class CommitOthers(pa.DataFrameModel):
    commits: int = pa.Field(gt=0)
    turns: int = pa.Field(gt=0)


class CommitSummary(pa.DataFrameModel):
    commits: int = pa.Field(ge=0)
    median_usd: float = pa.Field(ge=0, nullable=True)
    placed_percent: float = pa.Field(ge=0, le=100.001, nullable=True)


class SpendByPlacement(pa.DataFrameModel):
    basis: str = pa.Field(unique=True, isin=list(BASES))
    turns: int = pa.Field(gt=0)


class UnplacedSpend(pa.DataFrameModel):
    reason: str = pa.Field(unique=True, isin=list(REASONS))
    turns: int = pa.Field(gt=0)
