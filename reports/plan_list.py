"""The plans in force now."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ..settings.periods import EPOCH
from .answer import Context
from .plan_options import PlanOptions


@dataclass(frozen=True, slots=True)
class Bound:
    provider: str
    account: str | None  # None for every account without a row of its own
    plan: str
    display: str
    since: datetime | None  # None when it covers all earlier history
    monthly_usd: float | None
    price: float | None
    currency: str | None
    spend_limit_usd: float | None
    limit_window: str
    rate_factor: float
    covers: bool
    actor: str | None
    reported: str | None


@dataclass(frozen=True, slots=True)
class PlanList:
    plans: list[Bound]
    warnings: list[str]
    demo: bool


def build(options: PlanOptions, context: Context) -> PlanList:
    plans = bound(context.run["plan_periods"], context.run["now"])
    return PlanList([p for p in plans if options.wants(p.provider)], context.warnings, context.demo)


def bound(plan_periods: pl.LazyFrame, now: datetime) -> list[Bound]:
    """An account that only follows the plan for all accounts has no line of its own."""
    since = pl.col("bound_at")
    current = (
        plan_periods.filter(pl.col("since") <= now, pl.col("until") > now)
        .filter(pl.col("own_line"))
        .with_columns(since=pl.when(since > EPOCH).then(since))
    )
    return msgspec.convert(current.collect().to_dicts(), list[Bound])
