"""What plans cost over the window, what they covered, and switches that clients reported."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import polars as pl

from ...settings.clock import Window
from ...settings.periods import EPOCH
from ...settings.plans import DAYS_IN_MONTH
from ..local_days import DAY_MS
from ..measures import TIMESTAMP, UNPRICED, finding, known_sum, tally
from .payers import REASONS

HOLDER = ("provider", "account")
COVERED = pl.col("basis_reason").is_in([name for name, of in REASONS.items() if of == "plan"])
MONTHS = (pl.col("ends_at") - pl.col("starts_at")).dt.total_milliseconds() / DAY_MS / DAYS_IN_MONTH
SWITCH_SAID_DAYS = 7


def plan_usage(billed_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per period of a plan and reason for a basis, with its turns and their money.

    Turns that are billed with no plan have a row for each `planless` provider instead.
    """
    planless = pl.when(pl.col("plan_period").is_null()).then("provider")
    return (
        billed_turns.drop_nulls("basis_reason")
        .group_by("plan_period", "basis_reason", planless=planless)
        .agg(
            tally().alias("turns"),
            known_sum("api_equivalent_usd"),
            known_sum("billed_usd"),
            UNPRICED.alias("unpriced_turns"),
            first_at=pl.col("time").min(),
        )
    )


def basis_reasons(plan_usage: pl.LazyFrame, plan_periods: pl.LazyFrame) -> pl.LazyFrame:
    """One row per provider and reason for a basis other than plain cover by its plan."""
    return (
        _with_terms(plan_usage, plan_periods, "left")
        .filter(pl.col("basis_reason") != "covered")
        .group_by(pl.coalesce("provider", "planless"), reason="basis_reason")
        .agg(
            pl.col("turns", "unpriced_turns").sum(),
            known_sum("api_equivalent_usd"),
            known_sum("billed_usd"),
        )
        .sort("provider", "reason")
        .cast({"reason": pl.String})
    )


def fee_spans(
    plan_periods: pl.LazyFrame,
    plan_usage: pl.LazyFrame,
    price_rates: Mapping[str, float],
    window: Window,
    now: datetime,
) -> pl.LazyFrame:
    """One row per subscription and span of the window that it is paid for at one price.

    An account pays if it was used; with none used, one of the provider's does. A plan for all
    accounts is no second subscription beside an account's own of the same plan.
    """
    activity = (
        _with_terms(plan_usage, plan_periods)
        .group_by(HOLDER)
        .agg(pl.col("first_at").min(), used=(pl.col("basis_reason") == "covered").any())
    )
    used, first_at = pl.col("used").fill_null(False), pl.col("first_at")
    place = pl.col("account").fill_null("")
    idle_payer = ~used.any().over("provider") & (place == place.max().over("provider"))
    start = pl.lit(window.since, TIMESTAMP)
    if window.since <= EPOCH:
        start = first_at.fill_null(now)
    own = pl.col("price") / pl.col("currency").replace_strict(
        {"USD": 1.0, **price_rates}, default=None, return_dtype=pl.Float64
    )
    return (
        plan_periods.filter(
            "covers", pl.col("since") < window.until, pl.col("until") > window.since
        )
        .join(activity, HOLDER, "left", nulls_equal=True)
        .filter(used | idle_payer)
        .filter(
            pl.col("account").is_not_null()
            | (pl.col("account").count() == 0).over("provider", "plan")
        )
        .select(
            *HOLDER,
            "plan",
            "display",
            "monthly_usd",
            starts_at=pl.max_horizontal("since", start).cast(TIMESTAMP),
            ends_at=pl.col("until").clip(upper_bound=min(window.until, now)),
            paid_monthly_usd=pl.coalesce(own, "monthly_usd"),
            own_price=own.is_not_null(),
            unconverted=pl.col("price").is_not_null() & own.is_null(),
        )
        .filter(pl.col("starts_at") < pl.col("ends_at"))
        .sort("provider", "starts_at", "account")
    )


def plan_fees(
    fee_spans: pl.LazyFrame, plan_usage: pl.LazyFrame, plan_periods: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per provider and plan: its fee for the window, and the value that it covered."""
    value = (
        _with_terms(plan_usage.filter(COVERED), plan_periods)
        .group_by("provider", "plan")
        .agg(pl.col("turns", "unpriced_turns").sum(), known_sum("api_equivalent_usd"))
    )
    fee, covered = pl.col("fee_usd"), pl.col("covered_usd")
    return (
        fee_spans.with_columns(fee_usd=MONTHS * pl.col("paid_monthly_usd"))
        .group_by("provider", "plan")
        .agg(
            pl.col("display").max_by("starts_at"),
            known_sum("fee_usd"),
            pl.col("own_price").all(),
            pl.col("unconverted").any(),
            days=MONTHS.sum() * DAYS_IN_MONTH,
            unpriced=fee.is_null().any(),
            starts_at=pl.col("starts_at").min(),
        )
        .join(value, ["provider", "plan"], "left")
        .with_columns(
            pl.col("turns", "unpriced_turns").fill_null(0),
            covered_usd=pl.when(pl.col("turns").is_null())
            .then(0.0)
            .otherwise("api_equivalent_usd"),
        )
        .with_columns(value_multiple=pl.when(fee > 0, ~pl.col("unpriced")).then(covered / fee))
        .sort("provider", "starts_at", "plan")
        .drop("api_equivalent_usd", "starts_at")
    )


def fee_total(plan_fees: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all plans. The multiple leaves out a plan with no price, and what it covered."""
    known = pl.col("value_multiple").is_not_null()
    multiple = pl.col("covered_usd").filter(known).sum() / pl.col("fee_usd").filter(known).sum()
    return plan_fees.select(
        known_sum("fee_usd"),
        unpriced_plans=tally(pl.col("unpriced")),
        value_multiple=multiple.fill_nan(None),
    )


def fee_charges(fee_spans: pl.LazyFrame) -> pl.LazyFrame:
    """One row per plan and span of its fee within a UTC calendar month."""
    month, starts_at, ends_at = pl.col("month"), pl.col("starts_at"), pl.col("ends_at")
    months = pl.datetime_ranges(starts_at.dt.truncate("1mo"), ends_at, "1mo", closed="left")
    return (
        fee_spans.with_columns(pl.col("starts_at", "ends_at").dt.truncate("1s"))
        .filter(starts_at < ends_at)
        .with_columns(month=months)
        .explode("month", empty_as_null=False)
        .with_columns(
            starts_at=pl.max_horizontal(starts_at, month),
            ends_at=pl.min_horizontal(ends_at, month.dt.offset_by("1mo")),
        )
        .with_columns(
            months=MONTHS,
            list_usd=MONTHS * pl.coalesce("monthly_usd", "paid_monthly_usd"),
            billed_usd=MONTHS * pl.col("paid_monthly_usd"),
        )
        .group_by("provider", "starts_at", sku="plan")
        .agg(ends_at.max(), pl.col("months").sum(), known_sum("list_usd"), known_sum("billed_usd"))
        .with_columns(category=pl.lit("Purchase"), basis=pl.lit("plan"))
    )


def plan_findings(plan_periods: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per account whose plan now is a switch that its client reported this week."""
    since, plan = pl.col("since"), pl.col("plan")
    columns = finding(
        "plan-followed",
        pl.lit("notice"),
        pl.concat_str("provider", "account", since.dt.date(), separator="-"),
        **{name: pl.col(name) for name in (*HOLDER, "plan", "display", "actor", "reported")},
        **{name: pl.col(name) for name in ("before", "before_display", "accounts")},
        since=since.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
    return (
        plan_periods.filter(since <= now)
        .sort("since")
        .with_columns(
            before=plan.shift().over(HOLDER),
            before_display=pl.col("display").shift().over(HOLDER),
            accounts=pl.col("account").drop_nulls().n_unique().over("provider"),
            open=(pl.col("until").max() > now).over(HOLDER),
        )
        .filter(plan != pl.col("before"))
        .unique(HOLDER, keep="last")
        .filter("open", pl.col("reported").is_not_null())
        .filter(since > pl.lit(now) - pl.duration(days=SWITCH_SAID_DAYS))
        .sort(HOLDER)
        .select(columns)
    )


def _with_terms(
    plan_usage: pl.LazyFrame, plan_periods: pl.LazyFrame, how: Literal["inner", "left"] = "inner"
) -> pl.LazyFrame:
    return plan_usage.join(plan_periods.with_row_index("plan_period"), "plan_period", how)
