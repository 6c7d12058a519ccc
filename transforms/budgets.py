"""How much of each budget's current day, week or month is used, and where it is heading."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ..settings.budgets import Budget, Limit, days_of
from .measures import TOKENS

TIME = pl.Datetime("ms", "UTC")
AMOUNTS = {
    "spend": pl.col("billed_usd"),
    "equivalent": pl.col("api_equivalent_usd"),
    "tokens": TOKENS,
}
SETTINGS = pl.Schema(
    {
        **dict.fromkeys(("name", "window", "basis", "workflow_id", "agent_id", "tag"), pl.String()),
        **dict.fromkeys(("mode", "require", "stage"), pl.String()),
        **dict.fromkeys(("limit", "warn_at", "crit_at"), pl.Float64()),
        **dict.fromkeys(("opened_at", "resets_at"), TIME),
    }
)
COUNTS = ("turns", "unpriced_turns", "unknown_billing_turns", "covered_turns")
WINDOWS = pl.Schema(
    {
        **SETTINGS,
        "used": pl.Float64(),
        **dict.fromkeys(COUNTS, pl.Int64()),
        "used_percent": pl.Float64(),
        "state": pl.String(),
    }
)
DIGITS = 9  # a sum of floats that is a hair under its limit has reached it
LEFT_OUT = pl.col("unpriced_turns") + pl.col("unknown_billing_turns")


def budget_windows(
    tagged_turns: pl.LazyFrame, budgets: Sequence[Budget], now: datetime, zone: str
) -> pl.LazyFrame:
    """One row per budget and window, with what its current period has used of the limit.

    `used` is in dollars or tokens, by the basis. It leaves out the turns counted as unpriced or
    of unknown billing, and is null when that is all of them.
    """
    if not budgets:
        return pl.LazyFrame(schema=WINDOWS)
    limits = [
        (each, _settings(each, limit, now, zone)) for each in budgets for limit in each.limits
    ]
    # One select, so that the turns are priced once however many windows there are.
    sums = tagged_turns.select(
        sums=pl.concat_list(_sums(budget, row["opened_at"], now) for budget, row in limits)
    )
    settings = pl.LazyFrame([row for _, row in limits], SETTINGS)
    used = pl.when((pl.col("turns") == 0) | (pl.col("turns") > LEFT_OUT)).then("used")
    share = (pl.col("used") / pl.col("limit")).round(DIGITS)
    state = pl.coalesce(
        pl.when(holds).then(pl.lit(name))
        for name, holds in {
            "exceeded": share >= 1,
            "critical": share >= pl.col("crit_at"),
            "warning": share >= pl.col("warn_at"),
            "unknown": share.is_null(),
            "partial": LEFT_OUT > 0,
            "ok": pl.lit(True),
        }.items()
    )
    return (
        pl.concat([settings, sums.explode("sums").unnest("sums")], how="horizontal")
        .with_columns(used=used)
        .with_columns(used_percent=(100 * share).round(DIGITS), state=state)
    )


def _settings(budget: Budget, limit: Limit, now: datetime, zone: str) -> dict[str, Any]:
    first, after = days_of(limit.window, _today(now, zone))
    hard = limit.mode == "hard"
    return {
        "name": str(budget.name),
        "window": limit.window,
        "basis": budget.basis,
        "workflow_id": budget.workflow_id,
        "agent_id": budget.agent_id,
        "tag": budget.tag and str(budget.tag),
        "mode": limit.mode,
        "require": limit.require if hard else None,
        "stage": limit.stage if hard else None,
        "limit": float(getattr(limit, budget.limit_key)),
        "warn_at": budget.warn_at,
        "crit_at": budget.crit_at,
        "opened_at": _midnight(first, zone),
        "resets_at": _midnight(after, zone),
    }


def _sums(budget: Budget, opened_at: datetime, now: datetime) -> pl.Expr:
    counted = _in_scope(budget) & pl.col("time").is_between(opened_at, now)
    amount, basis, never = AMOUNTS[budget.basis], pl.col("basis"), pl.lit(False)
    billed = budget.basis == "spend"
    counts = {
        "turns": pl.lit(True),
        "unpriced_turns": amount.is_null() & basis.is_not_null() if billed else amount.is_null(),
        "unknown_billing_turns": basis.is_null() if billed else never,
        "covered_turns": basis == "plan" if billed else never,
    }
    return pl.struct(
        amount.filter(counted).sum().cast(pl.Float64).alias("used"),
        *((counted & holds).sum().cast(pl.Int64).alias(name) for name, holds in counts.items()),
    )


def _in_scope(budget: Budget) -> pl.Expr:
    tag, _, value = (budget.tag or "").partition("=")
    scopes = {"workflow_id": budget.workflow_id, "subagent_id": budget.agent_id, tag: value}
    return pl.all_horizontal(
        pl.lit(True), *(pl.col(column) == wanted for column, wanted in scopes.items() if wanted)
    )


def _today(now: datetime, zone: str) -> date:
    return now.astimezone(ZoneInfo(zone)).date()


def _midnight(day: date, zone: str) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)
