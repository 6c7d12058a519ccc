"""A plan's rate-limit windows, from the vendor's own readings."""

from datetime import datetime, timedelta

import polars as pl

from ...settings.thresholds.windows import (
    DROP_POINTS,
    EARLY_PERCENT,
    EVEN_POINTS,
    MAIN_SERIES,
    POLLED,
)
from .seating import SEAT, length_name

WINDOW = (*SEAT, "series", "window_minutes")
SAME_RESET = timedelta(minutes=10)
BLIP_READINGS = 3  # a drop that is undone within this many readings never happened

TIME, USED, RESETS = pl.col("time"), pl.col("used_percent"), pl.col("resets_at")
MINUTES, OPENED = pl.col("window_minutes"), pl.col("opened_at")
LENGTH = pl.duration(minutes=MINUTES, time_unit="ms")
# A status line repeats what its session last heard, however long ago, and only what changed.
REDRAWN = pl.col("harness") == "claude-code"
ASKED = pl.col("harness") == POLLED  # an answer is never an old figure, and lists every window


def window_readings(readings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per reading that can be believed, with its window's opening and reset.

    Within one instance of a window both times are the same, and the share used never falls.
    """
    # The slack is for a slow clock, and for a 30-day window in a month of 31.
    in_reach = RESETS.is_between(TIME, TIME + LENGTH * 1.1 + timedelta(hours=1), closed="right")
    plausible = (
        readings.filter(
            pl.col("kind") == "window", USED.is_between(0, 1000, "left"), in_reach.fill_null(True)
        )
        .select(*WINDOW, "time", "used_percent", "resets_at", "session_id", "harness", "plan")
        .with_columns(USED.clip(upper_bound=100), window=pl.struct(WINDOW).hash())
    )
    counts = pl.col("fresh") | (pl.col("restarts") == 0)
    return (
        plausible.pipe(_with_news)
        .pipe(_by_reset)
        .pipe(_with_restarts)
        .with_columns(instance=pl.struct("cycle", "restarts").rle_id())
        .with_columns(
            level=pl.when(counts).then(USED).otherwise(0).cum_max().over("instance"),
            opened_at=pl.coalesce(pl.col("restarted_at").first().over("instance"), RESETS - LENGTH),
        )
        .filter(ASKED | (pl.col("level") == USED))
        .with_columns(used_percent="level")
        .select(*WINDOW, _name(), TIME, USED, RESETS, OPENED, "harness", "plan", "instance")
    )


def window_instances(window_readings: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per instance of a window: its peak, and when it ended or will end."""
    read_at, following = pl.col("read_at"), OPENED.shift(-1).over(WINDOW)
    due = pl.coalesce(RESETS, read_at + LENGTH)
    ended_at = pl.max_horizontal(pl.min_horizontal(due, following), read_at)
    # A window that nobody has begun reports a reset that slides with the clock.
    never_begun = (pl.col("peak_percent") == 0) & (pl.col("ended_at") < RESETS - SAME_RESET)
    return (
        window_readings.group_by("instance")
        .agg(
            pl.col(*WINDOW, "name", "opened_at", "resets_at", "harness", "plan").last(),
            peak_percent=USED.max(),
            read_at=TIME.max(),
        )
        .sort(*WINDOW, "read_at", "instance")
        .with_columns(ended_at=pl.when(due.is_not_null()).then(ended_at))
        .filter(~never_begun.fill_null(False))
        .with_columns(ended=(pl.col("ended_at") <= now).fill_null(False))
    )


def window_pace(
    window_instances: pl.LazyFrame, latest_polls: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per window that the vendor still reports: its share used, and where that leads.

    Past its reset a window has no share, as work done elsewhere may have begun the next one.
    """
    read_at, ended, delta = pl.col("read_at"), pl.col("ended"), pl.col("delta_percent")
    missed_since = pl.when(REDRAWN).then(RESETS + timedelta(days=1)).otherwise(read_at + SAME_RESET)
    listed_at = (
        pl.when(ASKED)
        .then(pl.when(ASKED).then(read_at).max().over(SEAT))
        .otherwise(read_at.max().over(*SEAT, "series"))
    )
    elapsed = (now - OPENED).dt.total_milliseconds().clip(lower_bound=0)
    gone = 100 * elapsed / (RESETS - OPENED).dt.total_milliseconds()
    full_at = OPENED + pl.duration(milliseconds=(elapsed * 100 / USED).cast(pl.Int64, strict=False))
    early, slight = gone < EARLY_PERCENT, delta < EVEN_POINTS
    # A lead that rounds to nothing is finer than the vendor's figure can show.
    lasts = (full_at >= RESETS) | (~early & (delta == 0))
    under_way = USED.is_between(0, 100, "none")
    # Once a plan is cancelled its vendor lists no window at all.
    listing = latest_polls.group_by(SEAT).agg(listed=(pl.col("kind") == "window").any())
    return (
        window_instances.filter(pl.struct(WINDOW).is_last_distinct())
        .filter((listed_at <= missed_since).fill_null(True))
        .join(listing, on=SEAT, how="left", maintain_order="left")
        .filter(pl.col("listed") | ~ASKED.fill_null(False))
        .with_columns(used_percent=pl.when(~ended).then("peak_percent"))
        .with_columns(
            delta_percent=pl.when(USED > 0)
            .then((USED - gone).round(0, "half_away_from_zero"))
            .cast(pl.Int64)
        )
        .with_columns(
            runs_out_at=pl.when(under_way, ~lasts, ~(early & slight))
            .then(full_at)
            .dt.cast_time_unit("ms"),
            lasts=pl.when(under_way).then(lasts),
            running_out=(under_way & ~early & ~slight).fill_null(False),
            state=pl.when(ended)
            .then(pl.lit("reset"))
            .when(USED >= 100)
            .then(pl.lit("used_up"))
            .otherwise(pl.lit("open")),
        )
        .drop("instance", "peak_percent", "ended", "listed")
    )


def _with_news(readings: pl.LazyFrame) -> pl.LazyFrame:
    """Mark what a session must have just heard from the vendor, and what it merely says again."""
    follows = pl.all_horizontal(
        pl.col(key).eq_missing(pl.col(key).shift()) for key in ("window", "session_id")
    )
    differs = (USED.diff() != 0) | (RESETS.diff().abs() >= SAME_RESET).fill_null(False)
    return (
        readings.sort("window", "session_id", "time", "used_percent")
        .with_columns(moved=follows & differs, repeat=follows & ~differs)
        .with_columns(
            fresh=pl.col("moved") | ~(pl.col("repeat") | REDRAWN),
            held=pl.col("moved") & pl.col("repeat").shift(-1, fill_value=False),
        )
    )


def _by_reset(readings: pl.LazyFrame) -> pl.LazyFrame:
    """Give resets that nearly agree one time, and keep the readings of the cycle then in force."""
    apart = (RESETS.diff() >= SAME_RESET).fill_null(RESETS.is_null() != RESETS.shift().is_null())
    heard = pl.when("fresh").then(TIME).cum_max().forward_fill().over("window")
    # A later reset was a blip if the vendor went back to an earlier one.
    withdrawn = pl.col("heard").max() > TIME.max()
    return (
        readings.sort("window", "resets_at", nulls_last=True)
        .with_columns(cycle=pl.col("window").rle_id() + apart.cum_sum(), heard=heard)
        .with_columns(RESETS.max().over("cycle"), withdrawn=withdrawn.over("cycle"))
        .filter(~pl.col("withdrawn").fill_null(False))
        .sort("window", "time", "used_percent")
        .filter((RESETS.cum_max().over("window") == RESETS).fill_null(True))
    )


def _with_restarts(readings: pl.LazyFrame) -> pl.LazyFrame:
    """Count the drops that lasted, which are early resets that left the reset time alone."""
    before, telling = pl.col("before"), pl.col("telling")
    record = USED.cum_max().over("cycle") == USED
    later = [USED.shift(-step) for step in range(1, BLIP_READINGS + 1)]
    lasted = pl.coalesce(pl.max_horizontal(later) < USED.shift(), "held")
    restart = (telling & (before - USED >= DROP_POINTS) & pl.col("lasted")).fill_null(False)
    restart |= (ASKED & RESETS.is_null() & (before > USED)).fill_null(False)  # a rolling share
    # It fell between two readings. What has been used since says which to measure from.
    fell_at = pl.when(USED < DROP_POINTS).then(TIME).otherwise("before_at")
    return (
        readings.with_columns(telling=pl.col("fresh") | (record & ~pl.col("repeat")))
        .with_columns(among=pl.col("cycle") * 2 + telling)
        .with_columns(
            before=USED.shift().over("among"),
            before_at=TIME.shift().over("among"),
            lasted=lasted.over("among"),
        )
        .with_columns(restarted_at=pl.when(restart).then(fell_at))
        .with_columns(restarts=pl.col("restarted_at").cum_count().over("cycle"))
    )


def _name() -> pl.Expr:
    series = pl.col("series")
    own = ~series.is_in(list(MAIN_SERIES.values())) & (series != pl.col("provider"))
    parts = pl.when(MINUTES.is_not_null() | ~own).then(length_name()), pl.when(own).then(series)
    return pl.concat_str(parts, separator=" · ", ignore_nulls=True).alias("name")
