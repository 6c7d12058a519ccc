"""The routes that the proxy applied, recommended or was kept from, and what `fmt` compressed."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...settings.clock import Window
from ..answer import Context
from .options import OptimizationOptions


@dataclass(frozen=True, slots=True)
class Optimization:
    decision_id: str
    time: datetime
    status: str
    source: str | None
    provider: str | None
    from_model: str | None
    to_model: str | None
    answered_by: str | None  # None until a turn has come of it
    workflow_id: str | None
    agent_id: str | None
    saving_usd: float | None  # would-be, unless it was applied
    tokens_saved: int | None  # by `fmt`


@dataclass(frozen=True, slots=True)
class Optimizations:
    window: Window
    optimizations: list[Optimization]
    older: int  # how many more there are than `limit`
    currency: ExchangeRate
    warnings: list[str]


def build(options: OptimizationOptions, context: Context) -> Optimizations:
    wanted = {"workflow_id": options.workflow_id, "agent_id": options.agent_id}
    matching = (pl.col(column) == value for column, value in wanted.items() if value)
    rows = context.run["optimizations"].filter(True, *matching).collect()
    shown = msgspec.convert(rows[: options.limit or None].to_dicts(), list[Optimization])
    currency, rate_warnings = shown_rate()
    warnings = context.warnings + rate_warnings
    return Optimizations(context.run.window, shown, len(rows) - len(shown), currency, warnings)
