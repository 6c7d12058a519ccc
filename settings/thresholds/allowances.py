"""The plans whose allowance can be counted on this machine, for when the vendor gives no figure."""

from datetime import date
from typing import Literal, NamedTuple

from ..plans import catalog

HOUR, DAY = 60, 1440


class Allowance(NamedTuple):
    plan: str
    window_minutes: int
    allowed: float
    unit: Literal["messages", "requests", "tokens"]  # prompts typed, model responses, all tokens


# A family's other tiers are the catalog's multiples of its base tier.
ALLOWANCES = (
    Allowance("claude-pro", 5 * HOUR, 45, "messages"),
    Allowance("cursor-pro", 30 * DAY, 500, "messages"),
    Allowance("cursor-business", 30 * DAY, 500, "messages"),
    Allowance("mistral-le-chat-pro", DAY, 200, "messages"),
    Allowance("cerebras-code-pro", DAY, 24e6, "tokens"),
    Allowance("cerebras-code-max", DAY, 120e6, "tokens"),
    Allowance("synthetic-pack", 5 * HOUR, 500, "requests"),
    Allowance("alibaba-coding-pro", 5 * HOUR, 6_000, "requests"),
    Allowance("alibaba-coding-pro", 7 * DAY, 45_000, "requests"),
    Allowance("alibaba-coding-pro", 30 * DAY, 90_000, "requests"),
)


def allowances_on(day: date) -> list[Allowance]:
    plans = {plan.id: plan for plan in catalog(day)}
    found = list(ALLOWANCES)
    for base in ALLOWANCES:
        if family := base.plan in plans and plans[base.plan].family:
            found += [
                base._replace(plan=tier.id, allowed=base.allowed * multiple)
                for tier in plans.values()
                if tier.family == family and tier.id != base.plan
                if (multiple := tier.multiples.get(base.window_minutes))
            ]
    return found
