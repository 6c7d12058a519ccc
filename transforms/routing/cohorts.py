"""What both of `verify`'s comparisons say of each side, and when they flag harm."""

import polars as pl

from ...settings.thresholds.evidence import HARM_POINTS
from ...settings.thresholds.trials import FEWEST_ASSESSED
from ..measures import percent, tally

# An agent's word on its own work is no assessment.
ACHIEVED = pl.when(pl.col("strength") != "self_report").then(pl.col("result") == "achieved")


def cohort(inside: pl.Expr, prefix: str = "") -> pl.Expr:
    """For `agg`, over rows with `tokens`, `latency_ms` and `achieved` after this prefix."""
    tokens, latency, achieved = (
        pl.col(prefix + name).filter(inside) for name in ("tokens", "latency_ms", "achieved")
    )
    assessed = tally(achieved.is_not_null())
    return pl.struct(
        attempts=tally(inside),
        mean_tokens=tokens.mean(),
        assessed=assessed,
        achieved=tally(achieved),
        success_percent=percent(tally(achieved), assessed),
        mean_latency_ms=latency.mean(),
    )


def harm(control: str, treated: str) -> pl.Expr:
    """Of two cohort columns. Null while either has too few assessed."""
    before, after = pl.col(control).struct.field, pl.col(treated).struct.field
    enough = (before("assessed") >= FEWEST_ASSESSED) & (after("assessed") >= FEWEST_ASSESSED)
    drop = before("success_percent") - after("success_percent")
    return pl.when(enough).then(drop.round(1) >= HARM_POINTS)
