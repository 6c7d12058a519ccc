"""Which tier would have fitted, for each account that has a plan."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import polars as pl

from ...pipelines.runner import Run
from ...settings.clock import Window
from ...transforms.plans.seating import SEAT
from ..answer import Context
from ..finding_words import Figures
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
    providers = [_advice(seat, run) for seat in run["advised_plans"].collect().to_dicts()]
    return Advice(run.window, providers, context.warnings, context.demo)


def _advice(seat: Figures, run: Run) -> ProviderAdvice:
    def rows(name: str) -> list[Figures]:
        own = (pl.col(key).eq_missing(seat[key]) for key in SEAT)
        return run[name].filter(*own).collect().to_dicts()

    notes: list[str] = []
    if options := rows("plan_options"):
        seat = seat | rows("replay_spans")[0]
        chosen = rows("plan_recommendations")[0]
        chosen["reason"] = words.reason(chosen, options)
        notes += words.notes(seat, options)
    else:
        chosen = {"action": "none", "plan": None, "overflow": False, "saves_usd": None}
        chosen["reason"] = words.why_not(seat)
    details = {"options": options, "recommendation": chosen, "notes": notes}
    return msgspec.convert(seat | details, ProviderAdvice)
