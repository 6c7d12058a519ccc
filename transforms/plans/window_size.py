"""How much work a plan's window holds. Vendors give only percentages, so it is an estimate.

They weigh models and cached tokens much as their prices do, so work is measured by its API value.
"""

from datetime import datetime, timedelta

import polars as pl

from ...settings.clock import Window
from ...settings.thresholds.waste import LEAST_PEAK_PERCENT, SIZING_DAYS
from ..measures import TOKENS, tally
from .seating import SEAT, longest_window, seated

FILLS_WINDOW = pl.col("basis").ne_missing("metered")
LOAD = pl.col("window_tokens", "window_usd", "window_unpriced_tokens")
# Of a row with a load and a window's size. What has no price goes by its tokens.
WINDOW_PERCENT = pl.coalesce(
    pl.col("window_usd") / pl.col("usd_per_percent")
    + pl.col("window_unpriced_tokens") / pl.col("tokens_per_percent"),
    pl.col("window_tokens") / pl.col("tokens_per_percent"),
)


def _load(tokens: pl.Expr, usd: pl.Expr, fills: pl.Expr) -> dict[str, pl.Expr]:
    return {
        "window_tokens": tokens * fills,
        "window_usd": usd.fill_null(0) * fills,
        "window_unpriced_tokens": tokens * (fills & usd.is_null()),
    }


TURN_LOAD = _load(TOKENS, pl.col("api_equivalent_usd"), FILLS_WINDOW)
PART_LOAD = _load(pl.col("tokens"), pl.col("usd"), pl.col("fills_window"))


def window_sizes(
    billed_turns: pl.LazyFrame, window_instances: pl.LazyFrame, window: Window, now: datetime
) -> pl.LazyFrame:
    """One row per provider: its longest window, and the median tokens and value that 1% held.

    An instance counts only if all its turns were read: open `SIZING_READ_DAYS` of the tables.
    """
    name, plan = pl.col("name"), pl.col("plan")
    sized = window_instances.filter(
        name == longest_window().over("provider"),
        plan.eq_missing(plan.sort_by("read_at").last().over(SEAT)),  # another tier, another size
    ).filter(
        "ended",
        pl.col("ended_at") >= now - timedelta(SIZING_DAYS),
        pl.col("opened_at") >= window.since,
        pl.col("peak_percent") >= LEAST_PEAK_PERCENT,
    )
    tokens, peak = pl.col("window_tokens").sum(), pl.col("peak_percent").first()
    usd = pl.col("window_usd").sum() * tokens / (tokens - pl.col("window_unpriced_tokens").sum())
    return (
        billed_turns.filter(FILLS_WINDOW)
        .select(*SEAT, "time", **TURN_LOAD)
        .pipe(seated, window_instances.select(SEAT).unique())
        .join(sized.select(*SEAT, "instance", name, "opened_at", "read_at", "peak_percent"), SEAT)
        # The peak says nothing of the turns after the last reading.
        .filter(pl.col("time").is_between("opened_at", "read_at"))
        .group_by("provider", "instance", name)
        .agg(tokens=tokens / peak, usd=pl.when(pl.col("window_usd").sum() > 0).then(usd / peak))
        .group_by("provider")
        .agg(
            window=name.first(),
            tokens_per_percent=pl.col("tokens").median(),
            usd_per_percent=pl.col("usd").median(),
            instances=tally(),
        )
        .filter(pl.col("tokens_per_percent") > 0)
        .sort("provider")
    )
