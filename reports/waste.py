"""How much of a period's usage was avoidable, class by class."""

from dataclasses import dataclass

import msgspec
import polars as pl

from ..pipelines.exchange import ExchangeRate, exchange_rate
from ..pipelines.waste import judging
from ..settings.clock import Window
from ..settings.config import load_config
from ..settings.waste import CLASSES
from .answer import Context
from .waste_options import WasteOptions

FRAMES = ("waste_totals", "waste_by_class", "waste_shares", "waste_limits", "realized_savings")


class Share(msgspec.Struct, frozen=True):
    provider: str
    window: str
    percent: float


class Amount(msgspec.Struct, frozen=True):
    tokens: int
    usd: float | None  # None when no turn has a price, or the class was not measured
    turns: int
    unpriced_turns: int
    sessions: int
    window_shares: list[Share]


class Class(Amount, frozen=True, rename={"name": "class"}):
    name: str
    measured: bool
    guardrail: str | None
    guardrail_available: bool = False


@dataclass(frozen=True, slots=True)
class Realized:
    measured: bool
    refusals: int
    tokens: int
    usd: float | None
    unpriced: int  # refusals


@dataclass(frozen=True, slots=True)
class Limits:
    harness: str
    max_context_tokens: int
    compact_at_tokens: int | None
    context_growth_per_step_tokens: int
    max_consecutive_agent_loops: int


class NextStep(msgspec.Struct, frozen=True, rename={"name": "class"}):
    name: str
    action: str
    command: str | None


@dataclass(frozen=True, slots=True)
class Waste:
    window: Window
    used: Amount
    avoidable: Amount
    classes: list[Class]
    unjudged_sessions: int  # that cannot be told to be abandoned or not
    realized: Realized
    limits: list[Limits]
    next_step: NextStep | None
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: WasteOptions, context: Context) -> Waste:
    run = judging(context.run, options.period())
    totals, by_class, shares, limits, realized = (
        frame.to_dicts() for frame in pl.collect_all(run[name] for name in FRAMES)
    )
    for row in totals + by_class:
        part = row.get("part") or row["class"]
        row["window_shares"] = [share for share in shares if share["part"] == part]
    used, avoidable = msgspec.convert(totals, list[Amount])
    guarded = [row | {"guardrail": CLASSES[row["class"]].guardrail} for row in by_class]
    classes = msgspec.convert(guarded, list[Class])
    currency, rate_warnings = exchange_rate(load_config().money)
    return Waste(
        run["period"],
        used,
        avoidable,
        classes,
        len(run["unjudged_sessions"].collect()),
        msgspec.convert(realized[0], Realized),
        msgspec.convert(limits, list[Limits]),
        _next_step(classes),
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def _next_step(classes: list[Class]) -> NextStep | None:
    largest = max(classes, key=lambda each: (each.usd or 0, each.tokens))
    about = CLASSES[largest.name]
    return NextStep(largest.name, about.advice, about.command) if largest.tokens else None
