"""The plans in force now, and what is left of each."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ...settings.periods import EPOCH
from ..answer import Context
from .glance_options import recent
from .headroom import Row, keep_seats, seat_of, seat_rows, without_estimates
from .options import PlanOptions


@dataclass(frozen=True, slots=True)
class Bound:
    provider: str
    account: str | None  # None for every account without a row of its own
    plan: str
    display: str
    since: datetime | None  # None when it covers all earlier history
    monthly_usd: float | None
    price: float | None
    currency: str | None
    spend_limit_usd: float | None
    limit_window: str
    rate_factor: float
    covers: bool
    actor: str | None
    reported: str | None
    left_percent: float | None = None  # of the tightest limit of any account on this line
    tightest: str | None = None
    overage_risk: str = "unknown"


@dataclass(frozen=True, slots=True)
class PlanList:
    plans: list[Bound]
    provider: str | None  # the only one asked for
    warnings: list[str]
    demo: bool


def build(options: PlanOptions, context: Context) -> PlanList:
    run, since = context.run, pl.col("bound_at")
    # An account that only follows the plan for all accounts has no line of its own.
    lines = (
        run["plan_periods"]
        .filter(pl.col("since") <= run["now"], pl.col("until") > run["now"], "own_line")
        .with_columns(since=pl.when(since > EPOCH).then(since))
        .collect()
        .to_dicts()
    )
    lately = without_estimates(run.varied(recent(), plan_bindings=run["plan_bindings"]))
    keep_seats(lately)
    seats, own = seat_rows(lately), set(map(seat_of, lines))

    def line_of(seat: Row) -> tuple[str, str | None]:
        return seat_of(seat) if seat_of(seat) in own else (seat["provider"], None)

    plans = [
        line | _tightest([seat for seat in seats if line_of(seat) == seat_of(line)])
        for line in lines
        if options.wants(line["provider"])
    ]
    bound = msgspec.convert(plans, list[Bound])
    return PlanList(bound, options.provider, context.warnings, context.demo)


def _tightest(seats: list[Row]) -> Row:
    """Seats come the fullest first, and so do their windows."""
    if not seats or (seat := seats[0])["left_percent"] is None:
        return {}
    by_window = seat["window_pct"] == seat["worst_pct"]
    limit = seat["windows"][0]["name"] if by_window else "Spend limit"
    return {name: seat[name] for name in ("left_percent", "overage_risk")} | {"tightest": limit}
