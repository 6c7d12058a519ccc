"""The windows you used, replayed against the other tiers of your plan.

Demand is in percent of the family's base tier: 20% of a 20x tier is 400.
"""

from datetime import datetime

import polars as pl

from .periods import with_plan
from .windows import MINUTES, RESETS, SEAT, TIME, USED, WINDOW

TIER = (*SEAT, "plan")
DEMAND = pl.col("demand")


def advised_plans(
    window_instances: pl.LazyFrame,
    plan_periods: pl.LazyFrame,
    plan_tiers: pl.LazyFrame,
    now: datetime,
) -> pl.LazyFrame:
    """One row per provider and account with a plan or a window, and the plan it is on now."""
    at = pl.lit(now).dt.cast_time_unit("ms")
    bound = plan_periods.filter(at.is_between("since", "until", "left")).drop_nulls("plan")
    named = pl.concat([window_instances.select(SEAT), bound.select(SEAT)]).unique()
    # A plan for every account needs a row of its own only while no account is known.
    seats = named.filter(pl.col("account").is_not_null() | (pl.len().over("provider") == 1))
    return (
        with_plan(seats.with_columns(time=at), plan_periods)
        .select(*TIER, "time")
        .pipe(_with_terms, plan_tiers)
        .select(*TIER, "display", "family", "edition")
        .sort(SEAT)
    )


def candidate_tiers(
    advised_plans: pl.LazyFrame, plan_tiers: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per account and tier that it could be on today, with the tier's windows."""
    current = pl.col("edition") == pl.col("own")
    sold = pl.lit(now).dt.cast_time_unit("ms").is_between("since", "until", "left")
    return (
        advised_plans.select(*SEAT, "family", own="edition")
        .join(plan_tiers.filter(sold), on="family")
        .filter(current | ~pl.col("per_seat"))
        .select(*TIER, "display", "monthly_usd", "windows", current=current)
    )


def replayed_demand(
    window_readings: pl.LazyFrame,
    window_instances: pl.LazyFrame,
    advised_plans: pl.LazyFrame,
    plan_periods: pl.LazyFrame,
    plan_tiers: pl.LazyFrame,
    now: datetime,
) -> pl.LazyFrame:
    """One row per reading whose plan, at that time, had a multiple to scale it by."""
    end = pl.min_horizontal("ended_at", pl.lit(now).dt.cast_time_unit("ms"))
    readings = window_readings.select(*WINDOW, "instance", "name", TIME, USED, RESETS)
    return (
        with_plan(readings, plan_periods)
        .pipe(_with_terms, plan_tiers)
        .join(advised_plans, on=[*SEAT, "family"], how="semi")
        .join(_scales(plan_tiers), on=["edition", "window_minutes"])
        .join(window_instances.select("instance", ended_at=end), on="instance")
        .with_columns(demand=USED * pl.col("multiple"))
        .pipe(_across_upgrades)
        .select(*SEAT, "instance", "name", MINUTES, TIME, USED, DEMAND, "ended_at", "edition")
    )


def replayed_windows(replayed_demand: pl.LazyFrame, candidate_tiers: pl.LazyFrame) -> pl.LazyFrame:
    """One row per window instance and tier with such a window: how full, and when it ran out."""
    room, before = 100 * pl.col("multiple"), pl.col("before")
    between = (TIME - pl.col("before_at")).dt.total_milliseconds()
    overshoot = (between * (DEMAND - room) / (DEMAND - before)).round().cast(pl.Int64, strict=False)
    reached_at = TIME - pl.duration(milliseconds=overshoot.fill_null(0), time_unit="ms")
    return (
        replayed_demand.with_columns(
            before=DEMAND.shift().over("instance"), before_at=TIME.shift().over("instance")
        )
        .join(_multiples(candidate_tiers, *TIER), on=[*SEAT, "window_minutes"])
        .with_columns(crossed=pl.when(room <= DEMAND, before.fill_null(0) < room).then(reached_at))
        .group_by(*TIER, "instance", "name", "window_minutes", "multiple", "ended_at")
        .agg(DEMAND.max(), ran_out_at=pl.col("crossed").min())
        .with_columns(
            peak_percent=DEMAND / pl.col("multiple"), excess=(DEMAND - room).clip(lower_bound=0)
        )
        .sort(*TIER, "instance")
    )


def replayed_lockouts(replayed_windows: pl.LazyFrame) -> pl.LazyFrame:
    """One row per stretch of time in which a tier would have refused work.

    Running out of one window while another is already spent prolongs the same lockout.
    """
    since, until = pl.col("ran_out_at"), pl.col("ended_at")
    fresh = (since >= until.cum_max().shift().over(TIER)).fill_null(True)
    return (
        replayed_windows.drop_nulls("ran_out_at")
        .sort(*TIER, "ran_out_at", "ended_at")
        .with_columns(lockout=fresh.cum_sum())
        .group_by(*TIER, "lockout")
        .agg(since=since.min(), until=until.max())
        .drop("lockout")
        .sort(*TIER, "since")
    )


def _with_terms(rows: pl.LazyFrame, plan_tiers: pl.LazyFrame) -> pl.LazyFrame:
    """Add the terms that each row's plan had at the row's time."""
    terms = plan_tiers.select("plan", "since", "edition", "family", "display")
    return rows.sort("time").join_asof(
        terms.sort("since"), left_on="time", right_on="since", by="plan", check_sortedness=False
    )


def _across_upgrades(readings: pl.LazyFrame) -> pl.LazyFrame:
    """A larger plan makes the share used fall as a reset would. If demand held, there was none."""

    def changed(*columns: str) -> pl.Expr:
        return pl.struct(columns).ne_missing(pl.struct(columns).shift())

    held = DEMAND + pl.col("multiple") >= DEMAND.shift()  # within a rounded percent
    rescaled = changed("edition") & ~changed(*WINDOW, "resets_at") & held
    return (
        readings.sort(*WINDOW, "time", "instance", "demand")
        .with_columns(instance=(changed("instance") & ~rescaled).cum_sum())
        .with_columns(pl.col("ended_at").max().over("instance"))
    )


def _scales(plan_tiers: pl.LazyFrame) -> pl.LazyFrame:
    """A window that the vendor reports is real, though the catalog gives that plan none."""
    listed = _windows(plan_tiers, "edition")
    key = ["edition", "window_minutes"]
    unlisted = (
        listed.group_by("edition")
        .agg(pl.col("multiple").min())
        .join(listed.select(MINUTES.unique()), how="cross")
        .join(listed, on=key, how="anti")
    )
    return pl.concat(each.select(*key, "multiple") for each in (listed, unlisted)).drop_nulls()


def _multiples(tiers: pl.LazyFrame, *key: str) -> pl.LazyFrame:
    return _windows(tiers, *key).drop_nulls("multiple")


def _windows(tiers: pl.LazyFrame, *key: str) -> pl.LazyFrame:
    return tiers.select(*key, "windows").explode("windows").unnest("windows")
