"""How a stage's frames from several lakes become one. Adding in any grouping gives the same."""

from collections.abc import Sequence

import polars as pl

from .measures import known_sum, sole
from .money.charges import KEY

KEYS = {
    "spend_by_key": ("key",),
    "plan_usage": ("plan_period", "basis_reason", "planless"),
    "usage_charges": KEY,
    "waste_totals": ("part",),
    "waste_by_class": ("class",),
    "waste_limits": None,  # every column
    "realized_savings": (),
}
# A lake that wasted nothing has 0 dollars, which must not pass for a price of the others' waste.
TELLING_USD = pl.col("usd").filter((pl.col("tokens") > 0) | (pl.sum("tokens") == 0))
# Any other column is a sum, which is null where no part knows it.
RULES = {
    **{name: sole(name) for name in ("harness", "session_id")},
    **{name: pl.col(name).min() for name in ("repo", "opened_at", "first_at", "ends_at", "maker")},
    "measured": pl.col("measured").any(),
    "usd": pl.when(TELLING_USD.count() > 0).then(pl.sum("usd")),
}


def added(stage: str, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    rows, keys = pl.concat(parts), KEYS[stage]
    if keys is None:
        return rows.unique().sort(pl.all())
    figures = [RULES.get(name, known_sum(name)) for name in rows.columns if name not in keys]
    sums = rows.group_by(keys, maintain_order=True).agg(figures) if keys else rows.select(figures)
    return sums.select(rows.columns)
