"""Seats, which are a provider and a sign-in, and how much each was used."""

from datetime import datetime, timedelta

import polars as pl

from ...settings.thresholds.windows import COST_DAYS, USE_DAYS
from ..measures import TOKENS, UNPRICED, tally
from .seating import LIMIT_WINDOWS, SEAT, limit_span, longest_window, seated

TERMS = ("plan", "display", "spend_limit_usd", "limit_window", "covers")
ACCOUNT, VALUE, BASIS = pl.col("account"), pl.col("api_equivalent_usd"), pl.col("basis")


def current_plans(plan_periods: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per provider and account with terms in force. A null account is all the others."""
    in_force = plan_periods.filter(pl.col("since") <= now, pl.col("until") > now)
    return in_force.select(*SEAT, *TERMS)


def known_accounts(
    window_pace: pl.LazyFrame,
    vendor_spend: pl.LazyFrame,
    vendor_amounts: pl.LazyFrame,
    current_plans: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per account with a reading or a plan of its own."""
    bound = current_plans.drop_nulls(["account", "plan"])
    known = (window_pace, vendor_spend, vendor_amounts, bound)
    return pl.concat(rows.select(SEAT) for rows in known).unique()


def seat_usage(
    billed_turns: pl.LazyFrame, known_accounts: pl.LazyFrame, now: datetime, zone: str
) -> pl.LazyFrame:
    """One row per seat with a turn: its usage today and lately, and what counts against a limit.

    Other agents on the same provider join its only known account, or else share a null one.
    """
    starts = {name: limit_span(name, now, zone)[0] for name in LIMIT_WINDOWS}
    starts |= {"month": now - timedelta(COST_DAYS), "week": now - timedelta(USE_DAYS)}
    amounts = {
        "turns": tally(),
        "tokens": pl.col("tokens").sum(),
        "unpriced_turns": UNPRICED,
        "api_equivalent_usd": VALUE.sum(),
    }
    daily, month, week = pl.col("daily"), pl.col("month"), pl.col("week")
    covered, metered = BASIS == "plan", BASIS == "metered"
    sums = {
        **{f"today_{amount}": (amount, daily) for amount in amounts},
        **{f"month_{amount}": (amount, month) for amount in amounts},
        **{f"monthly_{amount}": (amount, pl.col("monthly")) for amount in amounts},
        **{f"{name}_usd": ("billed_usd", pl.col(name)) for name in LIMIT_WINDOWS},
        **{
            f"{name}_unpriced": ("unpriced_turns", metered & pl.col(name)) for name in LIMIT_WINDOWS
        },
        "covered_turns": ("turns", month & covered),
        "metered_turns": ("turns", month & metered),
        "metered_unpriced_turns": ("unpriced_turns", month & metered),
        "billed_usd": ("billed_usd", month),
        "week_plan_tokens": ("tokens", week & covered),
        "week_metered_tokens": ("tokens", week & metered),
    }
    return (
        # First into a few rows, so that the many sums are not each a pass over every turn.
        billed_turns.with_columns(tokens=TOKENS)
        .group_by(*SEAT, "basis", *((pl.col("time") >= at).alias(n) for n, at in starts.items()))
        .agg(pl.col("billed_usd").sum(), **amounts)
        .pipe(seated, known_accounts)
        .group_by(SEAT)
        .agg(pl.col(amount).filter(kept).sum().alias(name) for name, (amount, kept) in sums.items())
    )


def seats(
    known_accounts: pl.LazyFrame, seat_usage: pl.LazyFrame, current_plans: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per seat with a plan, a reading or a turn in 30 days, with its terms and usage."""
    shared = current_plans.filter(ACCOUNT.is_null())
    idle = shared.drop_nulls("plan").join(known_accounts, on="provider", how="anti")
    used = seat_usage.filter(pl.col("month_turns") > 0)
    own = pl.col("bound").is_not_null()
    return (
        pl.concat(rows.select(SEAT) for rows in (known_accounts, used, idle))
        .unique()
        .join(current_plans.with_columns(bound=True), on=SEAT, how="left")
        .join(shared.drop("account"), on="provider", how="left", suffix="_shared")
        .select(*SEAT, *(pl.when(own).then(name).otherwise(f"{name}_shared") for name in TERMS))
        .join(seat_usage, on=SEAT, how="left", nulls_equal=True)
        .with_columns(pl.exclude(*SEAT, *TERMS).fill_null(0))
    )


def plan_use(seats: pl.LazyFrame, window_instances: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per seat: how full its longest window got, and how much of the work the plan took.

    Both are of the last seven days, and null when there was nothing to measure.
    """
    name = pl.col("name")
    peaks = (
        window_instances.filter(name == longest_window().over(SEAT))
        .filter("ended", pl.col("ended_at") >= now - timedelta(USE_DAYS))
        .group_by(SEAT)
        .agg(window=name.first(), plan_used_percent=pl.col("peak_percent").mean().round(1))
    )
    covered = pl.col("week_plan_tokens")
    known = covered + pl.col("week_metered_tokens")
    share = pl.when(known > 0, "covers").then((100 * covered / known).round(1))
    return seats.select(*SEAT, on_plan_percent=share).join(peaks, on=SEAT, how="left")
