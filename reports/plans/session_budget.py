"""What an agent should do now, given the fullest window of each plan."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import UNSET, UnsetType

from ..answer import Context
from . import headroom
from .glance_options import HeadroomOptions
from .headroom import Pace, PlanHeadroom

Advice = Literal["wait_for_reset", "slow_down", "switch_model", "continue", "unknown"]
FROM_PERCENT: dict[Advice, int] = {"wait_for_reset": 95, "slow_down": 80, "switch_model": 60}


@dataclass(frozen=True, slots=True)
class PlanBudget:
    provider: str
    account: str | None
    plan: str | None
    window: str | None  # None when the tightest limit is one of money, or none is known
    left_percent: float | None
    resets_at: datetime | None
    pace: Pace | None
    signal_quality: str
    recommended_action: Advice


@dataclass(frozen=True, slots=True)
class SessionBudget:
    now: datetime
    budgets: list[PlanBudget]
    warnings: list[str]
    error: str | UnsetType = UNSET
    hint: str | UnsetType = UNSET


def build(options: HeadroomOptions, context: Context) -> SessionBudget:
    room = headroom.build(options, context)
    budgets = [_budget(plan) for plan in room.plans]
    return SessionBudget(room.now, budgets, room.warnings, room.error, room.hint)


def advice(left_percent: float | None) -> Advice:
    if left_percent is None:
        return "unknown"
    for action, line in FROM_PERCENT.items():
        if 100 - left_percent >= line:
            return action
    return "continue"


def _budget(plan: PlanHeadroom) -> PlanBudget:
    left = plan.left_percent
    window = next((w for w in plan.windows if left is not None and w.left_percent == left), None)
    return PlanBudget(
        plan.provider,
        plan.account,
        plan.plan,
        window and window.name,
        left,
        window.resets_at if window else plan.spend_resets_at,
        window and window.pace,
        plan.signal_quality,
        "continue" if left is None and plan.windows else advice(left),  # all have reset
    )
