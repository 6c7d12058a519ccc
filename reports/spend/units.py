"""What a unit of finished work cost, against the weeks before. It holds derived figures only."""

from dataclasses import dataclass

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.git.inputs import place_turns
from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.thresholds.scorecard import baseline_of
from ...transforms.measures import TOKEN_COLUMNS
from ..answer import Context
from ..work.scorecard_options import UnitsOptions

NEEDED = ("turn_id", "time", "provider", "account", "basis", "api_equivalent_usd", *TOKEN_COLUMNS)


@dataclass(frozen=True, slots=True)
class Cost:
    kind: str
    units: int  # with agent work in the period
    per_unit_usd: float | None
    api_equivalent_usd: float | None  # of all the work placed on them
    turns: int
    unpriced_turns: int
    baseline_units: int
    baseline_per_unit_usd: float | None
    baseline_unpriced_turns: int
    change_percent: float | None
    direction: str | None


@dataclass(frozen=True, slots=True)
class UnitCost(Cost):
    placed_percent: float | None  # of the period's value
    without_work: int  # made in the period, and so not units


@dataclass(frozen=True, slots=True)
class WindowShare:
    kind: str
    provider: str
    window: str
    percent: float
    baseline_percent: float | None


@dataclass(frozen=True, slots=True)
class Unplaced:
    kind: str
    reason: str
    turns: int
    unpriced_turns: int
    api_equivalent_usd: float | None


@dataclass(frozen=True, slots=True)
class Units:
    window: Window
    baseline: Window
    units: list[UnitCost]
    change_classes: list[Cost]
    window_shares: list[WindowShare]
    unplaced: list[Unplaced]
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def with_unit_work(everything: Run, period: Window) -> Run:
    """A run in which the turns have been priced and placed, once."""
    run = everything.varied(period=period)
    run.keep_some("billed_turns", *NEEDED)
    place_turns(run)
    run.keep("outcomes", "unplaced_turns", "commit_pulls", "unit_work")
    return run


def build(options: UnitsOptions, context: Context) -> Units:
    period = options.period()
    run = with_unit_work(context.run, period)
    currency, rate_warnings = shown_rate()
    return Units(
        period,
        baseline_of(period),
        run.rows("unit_costs", UnitCost),
        run.rows("change_class_costs", Cost),
        run.rows("unit_shares", WindowShare),
        run.rows("unplaced_work", Unplaced),
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )
