"""How much of a period's usage was avoidable, class by class."""

from dataclasses import dataclass

import msgspec
import polars as pl

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.runner import Run
from ...pipelines.waste import judging
from ...settings.clock import Window
from ...settings.thresholds.waste import CLASSES
from ..answer import Context
from ..findings import Finding, worded
from .fleet_options import Reach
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
    guardrail_available: bool
    guardrail_ready: bool  # whether its evidence meets the bar for its next step


@dataclass(frozen=True, slots=True)
class Realized:
    measured: bool
    refusals: int
    tokens: int
    usd: float | None
    unpriced: int  # refusals
    tipped_sessions: int
    tips_usd: float | None  # part of `usd`; None until the holdout has established a saving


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
    fleet: Reach | None = None  # only with --lakes

    @property
    def exit_code(self) -> int:
        return self.fleet.exit_code if self.fleet else 0


def build(options: WasteOptions, context: Context) -> Waste:
    run = judging(context.run, options.period())
    graduates = worded(run["known_coaching"].filter(kind="graduation"))
    return result_of(run, graduates, len(run["unjudged_sessions"].collect()), context)


def result_of(run: Run, graduates: list[Finding], unjudged: int, context: Context) -> Waste:
    totals, by_class, shares, limits, realized = (
        frame.to_dicts() for frame in pl.collect_all(run[name] for name in FRAMES)
    )
    for row in totals + by_class:
        part = row.get("part") or row["class"]
        row["window_shares"] = [share for share in shares if share["part"] == part]
    used, avoidable = msgspec.convert(totals, list[Amount])
    ready = {each.figures["capability"]: each for each in graduates}
    for row in by_class:
        about = CLASSES[row["class"]]
        row |= {"guardrail": about.guardrail, "guardrail_available": bool(about.guardrail)}
        row["guardrail_ready"] = about.capability in ready
    classes = msgspec.convert(by_class, list[Class])
    currency, rate_warnings = shown_rate()
    return Waste(
        run["period"],
        used,
        avoidable,
        classes,
        unjudged,
        msgspec.convert(realized[0], Realized),
        msgspec.convert(limits, list[Limits]),
        _next_step(classes, ready),
        currency,
        context.warnings + rate_warnings,
        context.demo,
        context.fleet,
    )


def _next_step(classes: list[Class], ready: dict[str | None, Finding]) -> NextStep | None:
    """A guardrail whose evidence is ready comes first, and then the class worth the most."""
    if not (found := [each for each in classes if each.tokens]):
        return None
    first = max(found, key=lambda each: (each.guardrail_ready, each.usd or 0, each.tokens))
    about = CLASSES[first.name]
    if step := ready.get(about.capability):
        return NextStep(first.name, f"{step.title}.", step.command)
    return NextStep(first.name, about.advice, about.command)
