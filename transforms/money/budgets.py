"""How much of each budget's current day, week or month is used, and where it is heading."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, get_args

import polars as pl

from ...settings.cuts import HISTORY_DAYS
from ...settings.sections.budgets import Budget, Limit, Period, days_of
from ...settings.thresholds.forecast import FEWEST_POINTS
from ..local_days import local_day, local_period, midnight
from ..measures import NO_FINDINGS, TIMESTAMP, TOKENS, finding, tally
from .holt import with_fit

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
        **dict.fromkeys(("opened_at", "resets_at"), TIMESTAMP),
    }
)
COUNTS = ("turns", "unpriced_turns", "unknown_billing_turns", "covered_turns", "unknown_usage")
WINDOWS = pl.Schema(
    {
        **SETTINGS,
        "used": pl.Float64(),
        **dict.fromkeys(COUNTS, pl.Int64()),
        "used_percent": pl.Float64(),
        "state": pl.String(),
    }
)
SERIES = pl.Schema((name, pl.String()) for name in ("basis", "workflow_id", "agent_id"))
HISTORY = pl.Schema({**SERIES, "as_of": pl.Date(), "amounts": pl.List(pl.Float64())})
TRENDS = pl.Schema({**HISTORY, "method": pl.String(), "level": pl.Float64(), "trend": pl.Float64()})
OUTLOOK = pl.Schema(
    {
        **WINDOWS,
        "method": pl.String(),
        "history_days": pl.Int64(),
        "projected": pl.Float64(),
        "reaches_limit_on": pl.Date(),
    }
)
DIGITS = 9  # a sum of floats that is a hair under its limit has reached it
LEFT_OUT = pl.col("unpriced_turns") + pl.col("unknown_billing_turns")
ALL_COVERED = (pl.col("turns") > 0) & (pl.col("covered_turns") == pl.col("turns"))
FORECAST_APPLIES = (
    (pl.col("basis") != "equivalent")
    & pl.col("tag").is_null()
    & ~pl.col("state").is_in(["exceeded", "unknown"])
    & ~ALL_COVERED  # what was billed before a plan began says nothing of what will be
)


def budget_windows(
    tagged_turns: pl.LazyFrame,
    uncounted_responses: pl.LazyFrame,
    budgets: Sequence[Budget],
    now: datetime,
    zone: str,
) -> pl.LazyFrame:
    """One row per budget and window, with what its current period has used of the limit.

    `used` is in dollars or tokens, by the basis. It leaves out the turns counted as unpriced or
    of unknown billing, and is null when that is all of them. Proxied responses of
    `unknown_usage` are left out too.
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
    unknown = uncounted_responses.select(
        unknown_usage=pl.concat_list(_unknown(b, row["opened_at"], now) for b, row in limits)
    )
    counts = sums.explode("sums").unnest("sums"), unknown.explode("unknown_usage")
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
            "partial": LEFT_OUT + pl.col("unknown_usage") > 0,
            "ok": pl.lit(True),
        }.items()
    )
    return (
        pl.concat([settings, *counts], how="horizontal")
        .with_columns(used=used)
        .with_columns(used_percent=(100 * share).round(DIGITS), state=state)
    )


def budget_history(
    tagged_turns: pl.LazyFrame, budgets: Sequence[Budget], now: datetime, zone: str
) -> pl.LazyFrame:
    """One row per basis and scope that has a forecast, with its daily amounts before today.

    They run from the first known amount of the last four weeks, and an idle day is 0.
    """
    series = {(b.basis, b.workflow_id, b.agent_id): b for b in budgets if b.has_forecast}
    if not series:
        return pl.LazyFrame(schema=HISTORY)
    today = local_day(now, zone)
    known = [AMOUNTS[b.basis].filter(_in_scope(b)).drop_nulls() for b in series.values()]
    by_day = tagged_turns.group_by(day=local_period(zone)).agg(
        pl.when(each.len() > 0).then(each.sum()).cast(pl.Float64).alias(str(at))
        for at, each in enumerate(known)
    )
    closed = [(today - timedelta(back)).isoformat() for back in range(HISTORY_DAYS, 0, -1)]
    each = pl.exclude("day")
    amounts = (
        pl.LazyFrame({"day": closed})
        .join(by_day, on="day", how="left", maintain_order="left")
        .select(each.filter(each.cum_count() > 0).fill_null(0).round(6).implode())
        .unpivot(value_name="amounts")
        .sort(pl.col("variable").cast(pl.Int64))
    )
    days = pl.col("amounts").list
    return (
        pl.concat([pl.LazyFrame(list(series), SERIES, orient="row"), amounts], how="horizontal")
        .select(*SERIES, pl.lit(today).alias("as_of"), "amounts")
        .filter(days.len() >= FEWEST_POINTS, days.sum() > 0)
    )


def fitted_budget_trends(budget_history: pl.LazyFrame) -> pl.LazyFrame:
    """One row per basis and scope that has a forecast, with its level and trend. Slow."""
    return with_fit(budget_history).select(*TRENDS)


def budget_outlook(
    budget_windows: pl.LazyFrame,
    budget_trends: pl.LazyFrame,
    budgets: Sequence[Budget],
    now: datetime,
    zone: str,
) -> pl.LazyFrame:
    """One row per budget and window, with what it should have used by its end, if that is known.

    Today adds its forecast in proportion to the part of it that is left.
    """
    if not any(budget.has_forecast for budget in budgets):
        return budget_windows.match_to_schema(OUTLOOK, missing_columns="insert")
    today = local_day(now, zone)
    tonight = midnight(today + timedelta(1), zone)
    rest_of_today = (tonight - now) / (tonight - midnight(today, zone))
    days_left = {period: (days_of(period, today)[1] - today).days for period in get_args(Period)}
    step, key = pl.col("step"), ("name", "window")
    age = (today - pl.col("as_of")).dt.total_days()
    expected = (pl.col("level") + pl.col("trend") * (age + step + 1)).clip(lower_bound=0)
    to_come = pl.when(step == 0).then(expected * rest_of_today).otherwise(expected)
    total = pl.when(FORECAST_APPLIES).then(pl.col("used") + to_come.cum_sum().over(key))
    over = (pl.col("projected") / pl.col("limit")).round(DIGITS) >= 1
    has_one = pl.when(pl.col("projected").is_not_null())
    return (
        budget_windows.join(
            budget_trends.filter(age.is_between(0, 1)),  # yesterday's serves until a refresh
            on=list(SERIES),
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )
        .with_columns(step=pl.int_ranges(pl.col("window").replace_strict(days_left)))
        .explode("step")
        .with_columns(projected=total)
        .with_columns(
            method=has_one.then("method"),
            history_days=has_one.then(pl.col("amounts").list.len().cast(pl.Int64)),
            reaches_limit_on=today + pl.duration(days=step.filter(over).min().over(key)),
        )
        .unique(key, keep="last", maintain_order=True)
        .select(OUTLOOK.names())
    )


def budget_findings(budget_outlook: pl.LazyFrame, budgets: Sequence[Budget]) -> pl.LazyFrame:
    """One row per window that is past a threshold, heading over its limit, or not fully known."""
    if not budgets:
        return NO_FINDINGS
    state, heading_over = pl.col("state"), pl.col("reaches_limit_on").is_not_null()
    level = (
        pl.when(state.is_in(["exceeded", "critical"]))
        .then(pl.lit("warn"))
        .when(state.is_in(["warning", "unknown"]) | heading_over)
        .then(pl.lit("notice"))
        .otherwise(pl.lit("info"))
    )
    key = pl.concat_str("name", "window", separator="-")
    figures = {name: pl.col(name) for name in OUTLOOK}
    figures |= {name: pl.col(name).dt.to_string("%FT%TZ") for name in ("opened_at", "resets_at")}
    return (
        budget_outlook.filter((state != "ok") | heading_over)
        .sort("used_percent", descending=True, nulls_last=True, maintain_order=True)
        .select(finding("budget", level, key, **figures))
    )


def _settings(budget: Budget, limit: Limit, now: datetime, zone: str) -> dict[str, Any]:
    first, after = days_of(limit.window, local_day(now, zone))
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
        "opened_at": midnight(first, zone),
        "resets_at": midnight(after, zone),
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
        *(tally(counted & holds).alias(name) for name, holds in counts.items()),
    )


def _unknown(budget: Budget, opened_at: datetime, now: datetime) -> pl.Expr:
    """Such a response has no directory, so it may belong to any tag."""
    counted = _in_scope(budget, by_tag=False) & pl.col("time").is_between(opened_at, now)
    return tally(counted)


def _in_scope(budget: Budget, *, by_tag: bool = True) -> pl.Expr:
    tag, _, value = (budget.tag if budget.tag and by_tag else "").partition("=")
    scopes = {"workflow_id": budget.workflow_id, "subagent_id": budget.agent_id, tag: value}
    return pl.all_horizontal(
        pl.lit(True), *(pl.col(column) == wanted for column, wanted in scopes.items() if wanted)
    )
