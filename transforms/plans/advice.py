"""What each way of paying would have cost, and the one to take."""

from datetime import datetime

import polars as pl

from ...settings.plans import DAYS_IN_MONTH
from ...settings.thresholds.advice import (
    FEWEST_DAYS,
    FEWEST_METERED_DAYS,
    FEWEST_WEEKS,
    LEAST_SAVING_SHARE,
    LEAST_SAVING_USD,
    MOST_BLOCKED_HOURS,
    MOST_LOCKOUTS,
    MOST_UNPRICED_SHARE,
)
from ..local_days import DAY_MS
from ..measures import finding, known_sum, tally
from .advice_replay import DEMAND, TIER
from .seating import PLAN_PROVIDER, WEEK_MINUTES
from .windows import MINUTES, SEAT, TIME, USED

METERED_PLAN = "pay-as-you-go"
KINDS = pl.Enum(["plan", "overflow", "api"])

COST, CURRENT, KIND = pl.col("monthly_usd"), pl.col("current"), pl.col("kind")
PER_MONTH = DAYS_IN_MONTH / pl.col("days")


def replay_spans(
    replayed_demand: pl.LazyFrame,
    advised_plans: pl.LazyFrame,
    billed_turns: pl.LazyFrame,
    now: datetime,
) -> pl.LazyFrame:
    """One row per account that can be replayed: over how long, and what its plan covered."""
    weeks = pl.col("instance").filter(MINUTES == WEEK_MINUTES).n_unique()
    days = (now - TIME.min()).dt.total_milliseconds() / DAY_MS
    enough = (days >= FEWEST_DAYS) & (weeks >= FEWEST_WEEKS)
    spans = replayed_demand.group_by(SEAT).agg(
        since=TIME.min(),
        days=days.clip(lower_bound=1),  # a month cannot be told from minutes
        windows=pl.col("instance").n_unique().cast(pl.Int64),
        confidence=pl.when(enough).then(pl.lit("medium")).otherwise(pl.lit("low")),
        ran_out=USED.max() >= 100,
    )
    # Another agent on the same subscription reports no windows, and has an account of its own.
    owners = advised_plans.select("provider", "account", sole=pl.len().over("provider") == 1)
    covered = (
        billed_turns.filter(pl.col("basis") == "plan")
        .select(PLAN_PROVIDER, "time", "api_equivalent_usd", user="account")
        .join(spans.select(*SEAT, "since").join(owners, on=SEAT), on="provider")
        .filter(pl.col("sole") | (pl.col("user") == pl.col("account")), pl.col("since") <= TIME)
        .group_by(SEAT)
        .agg(
            known_sum("api_equivalent_usd"),
            turns=pl.len(),
            unpriced_turns=pl.col("api_equivalent_usd").null_count(),
        )
    )
    counts = pl.col("turns", "unpriced_turns").fill_null(0).cast(pl.Int64)
    return spans.join(covered, on=SEAT, how="left").with_columns(counts).sort(SEAT)


def tier_outcomes(
    candidate_tiers: pl.LazyFrame,
    replayed_demand: pl.LazyFrame,
    replayed_windows: pl.LazyFrame,
    replayed_lockouts: pl.LazyFrame,
    plan_tiers: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per account and tier: its lockouts, its fullest window and its overflow."""
    peak = pl.col("peak_percent")
    hours = (pl.col("until") - pl.col("since")).dt.total_seconds() / 3600
    fullness = (
        replayed_windows.group_by(*TIER, "name")
        .agg(peak.max(), share=(pl.col("excess").sum() / DEMAND.sum()).fill_nan(0))
        .group_by(TIER)
        .agg(
            peak.max(),
            peak_window=pl.col("name").sort_by("peak_percent", "name").last(),
            overflow_share=pl.col("share").max(),
        )
    )
    locked = replayed_lockouts.group_by(TIER).agg(lockouts=tally(), blocked_hours=hours.sum())
    # A window that a plan in force did not have left no readings to replay.
    lengths = pl.col("windows").list.eval(pl.element().struct.field("window_minutes"))
    unseen = (
        replayed_demand.group_by(*SEAT, "edition")
        .agg(read=MINUTES.unique())
        .join(plan_tiers.select("edition", listed=lengths), on="edition")
        .with_columns(seen=pl.concat_list("read", "listed"))
        .join(candidate_tiers.select(*TIER, has=lengths), on=SEAT)
        .group_by(TIER)
        .agg(floor=(pl.col("has").list.set_difference("seen").list.len() > 0).any())
    )
    return (
        candidate_tiers.drop("windows")
        .join(unseen, on=TIER)
        .join(fullness, on=TIER, how="left")
        .join(locked, on=TIER, how="left")
        .with_columns(pl.col("lockouts", "blocked_hours", "overflow_share").fill_null(0))
        .sort(*SEAT, "monthly_usd", "plan")
    )


def plan_options(tier_outcomes: pl.LazyFrame, replay_spans: pl.LazyFrame) -> pl.LazyFrame:
    """One row per account and way to pay: a tier, a tier with metered overflow, or the API."""
    metered = pl.col("api_equivalent_usd") * PER_MONTH
    tiers = tier_outcomes.join(replay_spans, on=SEAT).with_columns(fee=COST)
    never_blocked = tiers.with_columns(
        locks=pl.col("lockouts") > 0, own=CURRENT, lockouts=0, blocked_hours=0.0, current=False
    )
    ways = [
        tiers.with_columns(kind=pl.lit("plan"), unpriced_turns=0),
        never_blocked.filter("locks").with_columns(
            kind=pl.lit("overflow"), monthly_usd=COST + pl.col("overflow_share") * metered
        ),
        never_blocked.filter("own").with_columns(
            kind=pl.lit("api"),
            plan=pl.lit(METERED_PLAN),
            display=pl.lit("API at list price"),
            monthly_usd=metered,
            peak_percent=None,
            peak_window=None,
            floor=False,
        ),
    ]
    return (
        pl.concat(ways, how="diagonal_relaxed")
        .with_columns(
            overflow=KIND == "overflow",
            saves_usd=COST.filter(CURRENT).first().over(SEAT) - COST,
            acceptable=pl.all_horizontal(
                pl.col("lockouts") * PER_MONTH <= MOST_LOCKOUTS,
                pl.col("blocked_hours") * PER_MONTH <= MOST_BLOCKED_HOURS,
                pl.col("unpriced_turns") <= MOST_UNPRICED_SHARE * pl.col("turns"),
                (KIND == "plan") | (pl.col("days") >= FEWEST_METERED_DAYS),
                COST.is_not_null(),
            ),
        )
        .sort(*SEAT, KIND.cast(KINDS), "fee", "plan")
        .select(
            *(*TIER, "display", "kind", "overflow", "current", "lockouts", "blocked_hours"),
            *("floor", "peak_percent", "peak_window", "monthly_usd", "unpriced_turns"),
            *("saves_usd", "acceptable"),
        )
    )


def plan_recommendations(plan_options: pl.LazyFrame) -> pl.LazyFrame:
    """One row per replayed account: the option to take, and whether that is to stay or move."""
    saves, fine = pl.col("saves_usd"), pl.col("acceptable")
    fine_now = (CURRENT & fine).any().over(SEAT)
    material = (saves >= LEAST_SAVING_USD) & (saves >= LEAST_SAVING_SHARE * (COST + saves))
    # The cheapest that is acceptable, or else the tier that is blocked least.
    least_blocked = pl.when(~fine, KIND == "plan").then("blocked_hours")
    best_first = (pl.when(fine).then(COST), least_blocked, ~CURRENT, KIND.cast(KINDS), COST, "plan")
    best = pl.struct(SEAT).is_first_distinct()
    stays = (best & CURRENT).any().over(SEAT) | fine_now
    action = (
        pl.when(best, saves > 0, material | ~fine_now)
        .then(pl.lit("switch"))
        .when(CURRENT)
        .then(pl.lit("stay"))
        .when(~stays, KIND == "plan", saves < 0, fine)
        .then(pl.lit("upgrade"))
    )
    return (
        plan_options.sort(*SEAT, *best_first, nulls_last=True)
        .with_columns(action=action, material=material.fill_null(False))
        .drop_nulls("action")
        .sort(*SEAT, pl.col("action") == "stay", COST)
        .unique(SEAT, keep="first", maintain_order=True)
    )


def cheaper_plans(
    plan_recommendations: pl.LazyFrame, replay_spans: pl.LazyFrame, advised_plans: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per account that could pay materially less, as a finding."""
    spans = replay_spans.filter(pl.col("confidence") != "low").select(*SEAT, "days", "confidence")
    named = ("provider", "account", "plan", "display", "current_display", "overflow", "lockouts")
    columns = finding(
        "plan-advice",
        pl.lit("info"),
        pl.concat_str(*TIER, separator="-"),
        **{name: pl.col(name) for name in (*named, "floor", "confidence")},
        **{name: pl.col(name).round(2) for name in ("saves_usd", "monthly_usd", "days")},
    )
    return (
        plan_recommendations.filter(pl.col("action") == "switch", "material", "acceptable")
        .join(spans, on=SEAT)
        .join(advised_plans.select(*SEAT, current_display="display"), on=SEAT)
        .sort(SEAT)
        .select(columns)
    )
