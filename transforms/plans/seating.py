"""What the stages about plans' windows share. A seat is a provider and a sign-in."""

from datetime import datetime

import polars as pl

from ...settings.plans import PROVIDER_NAMES
from ...settings.sections.budgets import Period, days_of
from ..local_days import local_day, midnight

SEAT = ("provider", "account")
ACCOUNT = pl.col("account")
PLAN_PROVIDER = pl.col("provider").replace(PROVIDER_NAMES)  # openai-codex runs on openai's plans
LIMIT_WINDOWS: tuple[Period, ...] = ("daily", "weekly", "monthly")
WEEK_MINUTES = 10_080
NAMES = {300: "Session", 1440: "Daily", WEEK_MINUTES: "Weekly"}


def limit_span(period: Period, now: datetime, zone: str) -> list[datetime]:
    """When the user's current day, week or month began, and when it ends."""
    return [midnight(day, zone) for day in days_of(period, local_day(now, zone))]


def length_name() -> pl.Expr:
    """A window is named by its length, never by the slot that the vendor sent it in."""
    minutes = pl.col("window_minutes")
    measured = (
        pl.when(minutes % 1440 == 0)
        .then(pl.format("{}-day", minutes // 1440))
        .when(minutes % 60 == 0)
        .then(pl.format("{}-hour", minutes // 60))
        .otherwise(pl.format("{}-minute", minutes))
    )
    return pl.coalesce(minutes.replace_strict(NAMES, default=None), measured, pl.lit("Window"))


def longest_window() -> pl.Expr:
    """The name of a group's longest window. Of two as long, the one for all work."""
    name, minutes = pl.col("name"), pl.col("window_minutes")
    return name.sort_by(-minutes.fill_null(0), name.str.len_chars(), name).first()


def seated(rows: pl.LazyFrame, known_accounts: pl.LazyFrame) -> pl.LazyFrame:
    """The rows, with their seat's provider and account in place of their own."""
    known = known_accounts.group_by("provider").agg(known=ACCOUNT)
    listed = pl.col("known").list
    seat = pl.when(listed.contains(ACCOUNT)).then(ACCOUNT).when(listed.len() == 1)
    return (
        rows.with_columns(PLAN_PROVIDER)
        .join(known, on="provider", how="left")
        .with_columns(account=seat.then(listed.first()))
        .drop("known")
    )
