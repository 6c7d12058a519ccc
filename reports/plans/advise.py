"""Which tier would have fitted, for each account that has a plan."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from ...settings.clock import Window
from ..answer import Context
from . import advise_words as words
from .advise_options import AdviseOptions

KEPT = ("window_readings", "window_instances", "advised_plans", "replayed_demand", "replay_spans")


@dataclass(frozen=True, slots=True)
class Option:
    plan: str
    display: str
    kind: Literal["plan", "overflow", "api"]
    overflow: bool
    current: bool
    lockouts: int
    blocked_hours: float
    floor: bool  # the tier has a window that could not be replayed, so lockouts may be more
    peak_percent: float | None
    peak_window: str | None
    monthly_usd: float | None
    unpriced_turns: int
    saves_usd: float | None
    acceptable: bool


@dataclass(frozen=True, slots=True)
class Recommendation:
    action: Literal["switch", "stay", "upgrade", "none"]
    plan: str | None
    overflow: bool
    saves_usd: float | None
    reason: str


@dataclass(frozen=True, slots=True)
class ProviderAdvice:
    provider: str
    account: str | None  # None for a plan whose account has not been seen
    plan: str | None
    display: str | None
    options: list[Option]
    recommendation: Recommendation
    notes: list[str]
    days: float | None = None
    windows: int = 0
    confidence: Literal["low", "medium"] | None = None


@dataclass(frozen=True, slots=True)
class Advice:
    window: Window
    providers: list[ProviderAdvice]
    warnings: list[str]
    demo: bool


def build(options: AdviseOptions, context: Context) -> Advice:
    run = context.run
    run.keep(*KEPT, "plan_options", "plan_recommendations")

    def rows(name: str, seat: words.Figures) -> list[words.Figures]:
        found: list[dict[str, Any]] = run[name].collect().to_dicts()
        return [row for row in found if all(row[k] == seat[k] for k in ("provider", "account"))]

    providers: list[ProviderAdvice] = []
    for seat in run["advised_plans"].collect().to_dicts():
        choices = rows("plan_options", seat)
        if choices:
            seat |= rows("replay_spans", seat)[0]
            advice = rows("plan_recommendations", seat)[0]
            advice["reason"] = words.reason(advice, choices)
        else:
            advice = {"action": "none", "plan": None, "overflow": False, "saves_usd": None}
            advice["reason"] = words.why_not(seat)
        notes = list(words.notes(seat, choices)) if choices else []
        whole = seat | {"options": choices, "recommendation": advice, "notes": notes}
        providers.append(msgspec.convert(whole, ProviderAdvice))
    return Advice(run.window, providers, context.warnings, context.demo)
