"""Each budget's windows: what is used, and where it is heading."""

from dataclasses import asdict, dataclass, replace
from datetime import date, datetime
from typing import Literal

from ...pipelines.budgets import current_trends
from ...pipelines.runner import Run
from ...settings.sections.budgets import Basis, Budget, Mode, Period, Require
from ...transforms.money.budgets import FORECAST_APPLIES, TRENDS
from ..answer import Context
from .options import BudgetOptions
from .words import equivalent_command, gaps, unmatched_tag


@dataclass(frozen=True, slots=True)
class BudgetWindow:
    name: str
    window: Period
    basis: Basis
    workflow_id: str | None
    agent_id: str | None
    tag: str | None
    limit: float  # this, `used` and `projected` are tokens or US dollars, by the basis
    warn_at: float
    crit_at: float
    mode: Mode
    require: Require | None
    stage: str | None
    opened_at: datetime
    resets_at: datetime
    used: float | None  # None when no turn's amount is known
    used_percent: float | None
    state: Literal["ok", "partial", "unknown", "warning", "critical", "exceeded"]
    turns: int
    unpriced_turns: int
    unknown_billing_turns: int
    covered_turns: int
    unknown_usage: int  # proxied responses that did not say all that they used
    projected: float | None
    reaches_limit_on: date | None
    method: str | None
    history_days: int | None
    enforced: bool = False

    @property
    def left_out(self) -> int:
        return self.unpriced_turns + self.unknown_billing_turns + self.unknown_usage


@dataclass(frozen=True, slots=True)
class Budgets:
    now: datetime
    timezone: str
    budgets: list[BudgetWindow]
    warnings: list[str]
    demo: bool


def build(options: BudgetOptions, context: Context) -> Budgets:
    run = context.run
    run.keep("budget_windows")
    applies = not run["budget_windows"].filter(FORECAST_APPLIES).collect().is_empty()
    trends = current_trends(run) if applies else TRENDS.to_frame()
    outlook = run.varied(budget_windows=run["budget_windows"], budget_trends=trends.lazy())
    rows = [
        replace(row, enforced=row.stage == "enforce")
        for row in outlook.rows("budget_outlook", BudgetWindow)
    ]
    blind = [warning for budget in run["budgets"] for warning in _blind_spots(budget, rows, run)]
    return Budgets(run["now"], run["zone"], rows, context.warnings + blind, context.demo)


def _blind_spots(budget: Budget, rows: list[BudgetWindow], run: Run) -> list[str]:
    """Said once for a budget, of its window with the most turns."""
    row = max((row for row in rows if row.name == budget.name), key=lambda row: row.turns)
    found = [
        f"{row.name}: in its {row.window} window, {why}. {advice} Next: `{command}`."
        for why, advice, command in gaps(asdict(row))
    ]
    if 0 < row.turns == row.covered_turns:
        found.append(
            f"{row.name}: a plan covered every turn, so nothing counts against this limit. "
            f"To watch their API value, run `{equivalent_command(row.name)}`."
        )
    return found + unmatched_tag(budget, run["allocation_rules"])
