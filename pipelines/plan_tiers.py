"""The plan catalog as a frame, for the replay."""

import polars as pl

from ..settings import plans
from .frames import TIME

WINDOW = pl.Struct({"window_minutes": pl.Int64, "multiple": pl.Float64})
SCHEMA = {
    "plan": pl.String,
    "display": pl.String,
    "family": pl.String,
    "per_seat": pl.Boolean,
    "monthly_usd": pl.Float64,
    "since": TIME,
    "until": TIME,
    "windows": pl.List(WINDOW),
}


def plan_tiers() -> pl.LazyFrame:
    """One row per edition of a plan, which is its terms over a span, with the windows it has."""
    rows = [
        (
            *(plan.id, plan.display, plan.family, plan.per_seat, plan.monthly_usd),
            *plan.span(),
            [{"window_minutes": m, "multiple": n} for m, n in plan.multiples.items() if n],
        )
        for editions in plans.versions().values()
        for plan in editions
    ]
    return pl.LazyFrame(rows, SCHEMA, orient="row").with_row_index("edition")
