"""What is left of each plan: of its windows, and of a limit on its spend."""

from datetime import datetime

import polars as pl

from ...settings.thresholds.allowances import Allowance, allowances_on
from ...settings.thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from ...settings.thresholds.windows import POLLED
from ..measures import NO_FINDINGS, TIMESTAMP, TOKENS, finding
from .seating import LIMIT_WINDOWS, SEAT, length_name, limit_span, seated

USED, RESETS = pl.col("used_percent"), pl.col("resets_at")
COUNTED = pl.Schema(
    zip(Allowance._fields, (pl.String, pl.Int64, pl.Float64, pl.String), strict=True)
)
ESTIMATES = pl.Schema(
    {
        **dict.fromkeys((*SEAT, "name", "unit"), pl.String()),
        "window_minutes": pl.Int64(),
        **dict.fromkeys(("counted", "allowed", "used_percent"), pl.Float64()),
        "resets_at": TIMESTAMP,
    }
)


def vendor_spend(readings: pl.LazyFrame, latest_polls: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per account whose vendor reports spend against a limit that has not reset since."""
    amount, limit = pl.col("amount_usd"), pl.col("limit_usd")
    share = pl.coalesce(USED, pl.when(limit > 0).then(100 * amount / limit))
    return (
        pl.concat([readings.filter(pl.col("harness") != POLLED), latest_polls])
        .filter(pl.col("kind") == "spend", (now < RESETS).fill_null(True))
        .select(*SEAT, "time", amount, limit, RESETS, used_percent=share)
        .filter(USED.is_between(0, 1000, "left"))
        # Spend only rises within a period, so an idle terminal's older figure is the smaller.
        .sort(RESETS, pl.when(RESETS.is_not_null()).then(pl.coalesce(amount, USED)), "time", USED)
        .unique(SEAT, keep="last")
        .select(*SEAT, amount, limit, USED, RESETS, read_at="time")
    )


def estimated_windows(
    billed_turns: pl.LazyFrame,
    instructions: pl.LazyFrame,
    seats: pl.LazyFrame,
    known_accounts: pl.LazyFrame,
    window_pace: pl.LazyFrame,
    now: datetime,
) -> pl.LazyFrame:
    """One row per countable allowance of a plan with no reading: this machine's share of it."""
    covered = billed_turns.filter(pl.col("basis") == "plan")
    sessions = covered.select(*SEAT, "session_id").unique()
    units = {
        "messages": (instructions.select("session_id", "time").join(sessions, "session_id"), 1),
        "requests": (covered, 1),
        "tokens": (covered, TOKENS),
    }
    work = pl.concat(
        rows.select(*SEAT, "time", unit=pl.lit(unit), amount=pl.lit(0.0) + amount)
        for unit, (rows, amount) in units.items()
    )
    length = pl.duration(minutes="window_minutes", time_unit="ms")
    inside = pl.col("time") > now - length
    return (
        seats.select(*SEAT, "plan")
        .join(window_pace, on=SEAT, how="anti")
        .join(pl.LazyFrame(allowances_on(now.date()), COUNTED, orient="row"), on="plan")
        .join(seated(work, known_accounts), on=(*SEAT, "unit"), how="left", nulls_equal=True)
        .group_by(*SEAT, "unit", "window_minutes", "allowed")
        .agg(
            counted=pl.col("amount").filter(inside).sum(), begun=pl.col("time").filter(inside).min()
        )
        .with_columns(
            name=length_name(),
            used_percent=(100 * pl.col("counted") / pl.col("allowed")).clip(upper_bound=100),
            resets_at=pl.col("begun") + length,
        )
        .select(*ESTIMATES)
    )


def plan_windows(window_pace: pl.LazyFrame, estimated_windows: pl.LazyFrame) -> pl.LazyFrame:
    """One row per window of any seat, reported or estimated, the fullest first."""
    estimates = estimated_windows.with_columns(
        state=pl.when(USED >= 100).then(pl.lit("used_up")).otherwise(pl.lit("open")),
        estimated=True,
    )
    return (
        pl.concat([window_pace.with_columns(estimated=False), estimates], how="diagonal")
        .with_columns(left_percent=(100 - USED).round(6))
        .sort(-USED, "window_minutes", "name", nulls_last=True)
    )


def plan_headroom(
    seats: pl.LazyFrame,
    plan_windows: pl.LazyFrame,
    vendor_spend: pl.LazyFrame,
    now: datetime,
    zone: str,
) -> pl.LazyFrame:
    """One row per seat, the fullest first: its fullest window, spend against a limit and risk."""
    fullest = plan_windows.unique(SEAT, keep="first").select(
        *SEAT,
        "harness",
        window_pct=USED,
        window_resets_at=pl.when(USED.is_not_null()).then(RESETS),
        window_reset_estimated="estimated",
    )
    told, limit = USED.is_not_null(), pl.col("spend_limit_usd")
    period = pl.when(~told, limit.is_not_null()).then(pl.col("limit_window").fill_null("monthly"))
    spent = pl.coalesce(pl.when(period == name).then(f"{name}_usd") for name in LIMIT_WINDOWS)
    unpriced = (pl.when(period == name).then(f"{name}_unpriced") for name in LIMIT_WINDOWS)
    ends = {name: limit_span(name, now, zone)[1] for name in LIMIT_WINDOWS}
    source = pl.when(told).then(pl.lit("vendor")).when(limit.is_not_null()).then(pl.lit("estimate"))
    worst = pl.col("worst_pct")
    risks = {"high": HIGH_PERCENT, "medium": MEDIUM_PERCENT, "low": 0}
    risk = (pl.when(worst >= floor).then(pl.lit(name)) for name, floor in risks.items())
    return (
        seats.join(fullest, on=SEAT, how="left", nulls_equal=True)
        .join(vendor_spend, on=SEAT, how="left")
        .with_columns(
            spend_usd=pl.coalesce("amount_usd", spent),
            spend_limit_usd=pl.when(told).then("limit_usd").otherwise(limit),
            spend_pct=pl.coalesce(USED, (100 * spent / limit).round(6)),
            spend_source=source,
            spend_unpriced_turns=pl.coalesce(*unpriced, 0),
            spend_resets_at=pl.coalesce(
                RESETS,
                *(pl.when(period == n).then(pl.lit(at, TIMESTAMP)) for n, at in ends.items()),
            ),
        )
        .with_columns(worst_pct=pl.max_horizontal("window_pct", "spend_pct"))
        .with_columns(
            overage_risk=pl.coalesce(*risk, pl.lit("unknown")),
            left_percent=(100 - worst).clip(lower_bound=0).round(6),
        )
        .sort(-worst, -pl.col("month_tokens"), *SEAT, nulls_last=True)
    )


def window_findings(
    window_pace: pl.LazyFrame, plan_headroom: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per window that is used up or running out, with the plan that has the most room."""
    spent = pl.col("state") == "used_up"
    pressing = window_pace.filter(spent | pl.col("running_out")).collect()
    if pressing.is_empty():
        return NO_FINDINGS
    seats = plan_headroom.with_columns(accounts=pl.len().over("provider"))
    roomiest = (
        seats.filter(pl.col("worst_pct") < MEDIUM_PERCENT)
        .select(
            other="provider",
            other_account="account",
            other_accounts="accounts",
            other_left="left_percent",
        )
        .reverse()
    )
    itself = pl.col("provider").eq(pl.col("other")) & pl.col("account").eq_missing(
        pl.col("other_account")
    )
    key = pl.concat_str(*SEAT, "series", "window_minutes", separator="-", ignore_nulls=True)
    named = (*SEAT, "accounts", "name", "used_percent", "delta_percent")
    named += ("other", "other_account", "other_accounts")
    columns = finding(
        "window",
        pl.lit("warn"),
        key,
        **{name: pl.col(name) for name in named},
        other_left_percent=pl.col("other_left"),
        resets_in_seconds=(RESETS - now).dt.total_seconds(),
        runs_out_in_seconds=(pl.col("runs_out_at") - now).dt.total_seconds(),
    )
    kind = pl.when(spent).then(pl.lit("window-used-up")).otherwise(pl.lit("window-running-out"))
    choices = pl.concat([roomiest, roomiest.clear(1)])
    return (
        pressing.lazy()
        .join(seats.select(*SEAT, "accounts"), on=SEAT, how="left")
        .join(choices, how="cross", maintain_order="left_right")
        .filter(~itself.fill_null(False))
        .filter(key.is_first_distinct())
        .sort("runs_out_at", key)
        .with_columns(columns)
        .select("id", kind.alias("kind"), "level", "figures")
    )


def period_windows(window_pace: pl.LazyFrame) -> pl.LazyFrame:
    """One row per open window that covers all of a plan's work, the fullest first."""
    return window_pace.filter(
        pl.col("state") != "reset",
        pl.col("opened_at").is_not_null(),
        pl.col("name") == length_name(),
    ).sort(-USED, *SEAT, "window_minutes")
