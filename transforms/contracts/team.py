"""What a team server is told."""

import pandera.polars as pa
import polars as pl

from ...settings.team_wire import KINDS, REPO
from .base import Time


class _Counted(pa.DataFrameModel):
    day: pl.Date
    repo: str = pa.Field(str_matches=f"^{REPO}$")
    kind: str = pa.Field(isin=KINDS)
    sessions: int = pa.Field(ge=0)
    instructions: int = pa.Field(ge=0)
    turns: int = pa.Field(ge=0)
    tokens: int = pa.Field(ge=0)


class TeamShares(_Counted):
    time: Time


class TeamBuckets(_Counted):
    latest: Time
    active_seconds: float = pa.Field(ge=0)
    cost_usd: float = pa.Field(ge=0)
    api_equivalent_usd: float = pa.Field(ge=0)

    class Config(pa.DataFrameModel.Config):
        unique = ["day", "repo", "kind"]
