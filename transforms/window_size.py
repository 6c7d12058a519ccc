"""How many tokens a plan's window holds. Vendors give only percentages, so it is an estimate."""

from datetime import datetime, timedelta

import polars as pl

from ..settings.clock import Window
from ..settings.waste import LEAST_PEAK_PERCENT, SIZING_DAYS
from .measures import TOKENS
from .seating import SEAT, seated

FILLS_WINDOW = pl.col("basis").ne_missing("metered")


def tokens_per_percent(
    billed_turns: pl.LazyFrame, window_instances: pl.LazyFrame, window: Window, now: datetime
) -> pl.LazyFrame:
    """One row per provider: its longest window, and the median of the tokens that 1% of it held.

    An instance counts only if all its turns were read: open `SIZING_READ_DAYS` of the tables.
    """
    name, minutes, plan = pl.col("name"), pl.col("window_minutes"), pl.col("plan")
    longest = name.sort_by(-minutes.fill_null(0), name.str.len_chars(), name).first()
    sized = window_instances.filter(
        name == longest.over("provider"),
        plan.eq_missing(plan.sort_by("read_at").last().over(SEAT)),  # another tier, another size
    ).filter(
        "ended",
        pl.col("ended_at") >= now - timedelta(SIZING_DAYS),
        pl.col("opened_at") >= window.since,
        pl.col("peak_percent") >= LEAST_PEAK_PERCENT,
    )
    return (
        billed_turns.filter(FILLS_WINDOW)
        .select(*SEAT, "time", tokens=TOKENS)
        .pipe(seated, window_instances.select(SEAT).unique())
        .join(sized.select(*SEAT, "instance", name, "opened_at", "read_at", "peak_percent"), SEAT)
        # The peak says nothing of the turns after the last reading.
        .filter(pl.col("time").is_between("opened_at", "read_at"))
        .group_by("provider", "instance", name)
        .agg(each=pl.col("tokens").sum() / pl.col("peak_percent").first())
        .group_by("provider")
        .agg(
            window=name.first(),
            tokens_per_percent=pl.col("each").median(),
            instances=pl.len().cast(pl.Int64),
        )
        .filter(pl.col("tokens_per_percent") > 0)
        .sort("provider")
    )
