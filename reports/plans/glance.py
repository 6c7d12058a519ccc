"""Every plan at once: what is left, whether it will last, and what needs attention."""

from datetime import datetime

import msgspec
import polars as pl

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.results import stored
from ...pipelines.runner import Run
from ...settings.clock import last_days
from ...settings.plans import BY_USE, LABELS
from ...settings.thresholds.windows import COST_DAYS, USE_DAYS
from ...transforms.measures import NO_FINDINGS
from ...wiring.hooks import status_line_installed
from ..answer import Context
from ..findings import Finding, worded
from ..spend.uncounted import caution, uncounted
from .glance_options import GlanceOptions
from .headroom import (
    PlanHeadroom,
    Row,
    has_plan,
    keep_seats,
    one_of_several,
    seat_of,
    seat_rows,
    without_estimates,
)
from .window_words import ACCOUNT_CHARS, label


class Cost(msgspec.Struct, frozen=True):
    turns: int
    tokens: int
    api_equivalent_usd: float | None  # None when no turn has a price
    unpriced_turns: int


class PlanUse(msgspec.Struct, frozen=True):
    window: str | None
    plan_used_percent: float | None
    on_plan_percent: float | None


class Card(PlanHeadroom, frozen=True):
    today: Cost
    last_30_days: Cost
    covered_turns: int  # this and the next three are of the 30 days
    metered_turns: int
    metered_unpriced_turns: int
    billed_usd: float | None  # None while no turn's bill is known
    plan_use: PlanUse
    api_name: str | None  # its title, if all that is known is programs' calls through the proxy


class BudgetShare(msgspec.Struct, frozen=True):
    name: str
    window: str
    basis: str
    limit: float
    used: float | None
    used_percent: float | None
    state: str
    resets_at: datetime
    unpriced_turns: int
    unknown_billing_turns: int
    unknown_usage: int

    @property
    def left_out(self) -> int:
        return self.unpriced_turns + self.unknown_billing_turns + self.unknown_usage


class Step(msgspec.Struct, frozen=True):
    why: str
    command: str


class Glance(msgspec.Struct, frozen=True):
    now: datetime
    timezone: str
    layout: str
    plans: list[Card]
    without_plan: list[Card]  # providers with usage, and nothing else known
    unknown_usage: int  # proxied responses of the 30 days that the cards' costs are short of
    budgets: list[BudgetShare]
    findings: list[Finding]
    sessions_analysed_at: datetime | None  # None until a refresh has done it
    next_steps: list[Step]
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: GlanceOptions, context: Context) -> Glance:
    analysis, analysed_at = _session_findings(context)
    run = without_estimates(context.run).varied(session_findings=analysis)
    keep_seats(run)
    run.keep("budget_windows")  # shown, and the budgets' findings are made from it
    uses = {seat_of(row): row for row in run["plan_use"].collect().to_dicts()}
    seats = (row | {"api_name": _api_name(row, run)} for row in seat_rows(run))
    cards = [(has_plan(row), _card(row, uses[seat_of(row)])) for row in seats]
    unknown = uncounted(context.run.varied(last_days(COST_DAYS)))
    currency, rate_warnings = shown_rate()
    return Glance(
        run["now"],
        run["zone"],
        options.layout(),
        [card for planned, card in cards if planned],
        [card for planned, card in cards if not planned],
        unknown,
        run.rows("budget_windows", BudgetShare),
        worded(run["findings"], currency),
        analysed_at,
        _next_steps([card for _, card in cards], context.files),
        currency,
        context.warnings + rate_warnings + caution(unknown),
        context.demo,
    )


def _api_name(seat: Row, run: Run) -> str | None:
    """Codex is a plan and an agent, and plain calls to OpenAI are neither."""
    name = LABELS.get(f"{seat['provider']}-api")
    if not name or seat["windows"] or seat["plan"] not in (None, *BY_USE):
        return None
    callers = run["turns"].filter(provider=seat["provider"]).select(pl.col("harness").unique())
    return name if callers.collect()["harness"].to_list() == ["api"] else None


def _session_findings(context: Context) -> tuple[pl.LazyFrame, datetime | None]:
    """What the last refresh found. With no lake there is none, so they are worked out now."""
    if not context.from_lake:
        week: Run = context.run.varied(last_days(USE_DAYS))
        return week["session_findings"], context.run["now"]
    if last := stored("session_findings"):
        return last.frame.lazy(), last.time
    return NO_FINDINGS, None


def _card(seat: Row, use: Row) -> Card:
    paid = seat["covered_turns"] + seat["metered_turns"] - seat["metered_unpriced_turns"]
    details = {
        "today": _cost(seat, "today"),
        "last_30_days": _cost(seat, "month"),
        "billed_usd": seat["billed_usd"] if paid else None,
        "plan_use": use,
    }
    return msgspec.convert(seat | details, Card)


def _cost(seat: Row, span: str) -> Row:
    cost = {name: seat[f"{span}_{name}"] for name in Cost.__annotations__}
    unknown = 0 < cost["turns"] == cost["unpriced_turns"]
    return cost | {"api_equivalent_usd": None} if unknown else cost


def _next_steps(cards: list[Card], transcripts: int) -> list[Step]:
    if not cards and transcripts:
        return [
            Step("No agent has worked in 30 days. For older work", "tokenops spend --since all")
        ]
    if not cards:
        return [
            Step("No transcripts were found. To see where it looked", "tokenops checkup"),
            Step("To see this screen with made-up work", "tokenops --demo"),
        ]
    steps = [
        Step("To see Claude's windows", "tokenops statusline install")
        for card in cards
        if card.provider == "anthropic" and card.signal_quality == "none" and not card.plan
        if not status_line_installed()
    ][:1]
    return steps + [_naming_a_plan(card, cards) for card in cards if not card.plan][:1]


def _naming_a_plan(card: Card, cards: list[Card]) -> Step:
    """Without --account, the command would replace the plans of the provider's other accounts."""
    account = card.account if one_of_several(card, cards) else None
    only = f" --account {account[:ACCOUNT_CHARS]}" if account else ""
    why = f"To say how you pay for {card.api_name or label(card.provider, account)}"
    return Step(
        f"{why} (`tokenops plan catalog` has the ids)",
        f"tokenops plan set {card.provider} PLAN{only}",
    )
