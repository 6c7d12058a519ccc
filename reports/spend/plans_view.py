"""The part of `spend` that is about plans."""

from collections.abc import Iterator

from rich.console import RenderableType

from ...pipelines.exchange import ExchangeRate
from ..money import amount
from ..views.parts import note, table
from ..words import count
from .by_key import PlanFee, Reason, Spend

BILLED_BECAUSE = {
    "api_key": "used an API key",
    "other_endpoint": "went through an endpoint that no plan covers",
    "by_use": "ran on a plan that charges by the token",
}


def plan_lines(result: Spend) -> Iterator[RenderableType]:
    for reason in result.reasons:
        yield _why(reason, result.currency)
    if not result.plans:
        return
    rate, plans = result.currency, table("PLAN", ">DAYS", ">FEE", ">COVERED", ">VALUE PER FEE")
    for plan in result.plans:
        plans.add_row(
            plan.display if plan.plan != "subscription" else f"{plan.provider} subscription",
            f"{plan.days:,.1f}",
            amount(plan.fee_usd, rate, plan.fee_usd is None),
            amount(plan.covered_usd, rate, plan.unpriced_turns),
            multiple(plan.value_multiple),
        )
    yield ""
    yield plans
    yield from map(note, _price_notes(result.plans))


def multiple(times: float | None) -> str:
    return "-" if times is None else f"{times:,.{1 + (times < 1)}f}x"


def _why(reason: Reason, rate: ExchangeRate) -> RenderableType:
    turns = count(reason.turns, f"{reason.provider} turn")
    if reason.reason == "assumed":
        return note(f"The plan is assumed for {turns}: opencode and Pi record no sign-in.")
    billed = amount(reason.billed_usd, rate, reason.unpriced_turns)
    return f"Billed {billed}: {turns} {BILLED_BECAUSE[reason.reason]}."


def _price_notes(plans: list[PlanFee]) -> Iterator[str]:
    if any(plan.fee_usd is None for plan in plans):
        yield "A plan with no list price is left out of the fees; give `plan set --price`."
    if unconverted := [plan.display for plan in plans if plan.unconverted]:
        yield f"There is no exchange rate for your price of {', '.join(unconverted)}."
    if listed := [p.display for p in plans if p.fee_usd is not None and not p.own_price]:
        yield f"At the US list price: {', '.join(listed)}."
