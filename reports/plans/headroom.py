"""What is left of each plan, and whether that is enough to start a job."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec
import polars as pl
from msgspec import UNSET, UnsetType

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.runner import Run
from ...pipelines.vendors import polls
from ...settings.plans import provider_named
from ...transforms.plans.headroom import ESTIMATES
from ...wiring.hooks import status_line_installed
from ..answer import Context
from .glance_options import HeadroomOptions
from .vendor_figures import Amount, with_vendor_figures
from .window_words import label, left

Row = dict[str, Any]
# All that the seats' stages need of a turn. Leaving the rest in the lake halves the read.
TURN_COLUMNS = (
    *("provider", "account", "time", "basis", "billed_usd", "api_equivalent_usd"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
)
SOURCES = {"claude-code": "status line", "codex": "local"}
NO_PLANS = ("plans_unconfigured", "Name a plan with `tokenops plan set PROVIDER PLAN`.")
NOTES = {
    "estimate": "Estimated from the recorded work and a published allowance.",
    "anthropic": "No reading yet. `tokenops statusline install` collects them from Claude Code.",
    "installed": "No reading yet. One comes with Claude Code's next response on the plan.",
    "openai": "No reading yet. Codex records them when it is signed in with a plan.",
    "by_use": "Billed by the token. `tokenops plan set` takes a --spend-limit to measure against.",
    "none": "The vendor gives no figure here.",
}


class Pace(msgspec.Struct, frozen=True):
    delta_percent: int  # the share used, less the share of the window gone by
    runs_out_at: datetime | None  # None when it lasts, is used up, or is too young to say
    lasts: bool | None


class PlanWindow(msgspec.Struct, frozen=True):
    name: str
    window_minutes: int | None
    state: Literal["open", "used_up", "reset"]
    used_percent: float | None  # None once it has reset
    left_percent: float | None
    opened_at: datetime | None
    resets_at: datetime | None
    read_at: datetime | None
    pace: Pace | None
    estimated: bool
    counted: float | None  # for an estimate: so many of `allowed`, in `unit`
    allowed: float | None
    unit: str | None


class PlanHeadroom(msgspec.Struct, frozen=True):
    provider: str
    account: str | None  # None for all those without a reading or a plan of their own
    plan: str | None
    plan_name: str | None  # the same
    display: str | None
    overage_risk: Literal["high", "medium", "low", "unknown"]
    left_percent: float | None  # of the tightest limit
    windows: list[PlanWindow]
    window_pct: float | None
    window_resets_at: datetime | None
    window_reset_estimated: bool
    spend_usd: float | None
    spend_limit_usd: float | None
    spend_pct: float | None
    spend_source: Literal["vendor", "estimate"] | None
    spend_resets_at: datetime | None
    spend_unpriced_turns: int
    balance_usd: float | None
    amounts: list[Amount]  # all that the vendor reports, each in its own unit
    blocked: bool  # the vendor says that it turns requests away
    failure: str | None  # of the last poll, with the age of the figures that still stand
    signal_quality: Literal["vendor", "estimate", "none"]
    source: str | None
    note: str | None


class Gate(msgspec.Struct, frozen=True):
    fail_under: float
    verdict: Literal["pass", "fail", "unknown"]
    reason: str


class Headroom(msgspec.Struct, frozen=True):
    now: datetime
    plans: list[PlanHeadroom]
    filtered: bool  # by --provider or --account
    gate: Gate | None
    currency: ExchangeRate
    warnings: list[str]
    demo: bool
    error: str | UnsetType = UNSET  # with no plan at all, so that a program can tell
    hint: str | UnsetType = UNSET

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "unknown": 1, "fail": 3}[self.gate.verdict] if self.gate else 0


def build(options: HeadroomOptions, context: Context) -> Headroom:
    run = context.run
    keep_seats(run)
    plans = [
        msgspec.convert(row, PlanHeadroom)
        for row in seat_rows(run)
        if has_plan(row)
        and row["provider"] == provider_named(options.provider or row["provider"])
        and (row["account"] or "").startswith(options.account or "")
    ]
    gate = None if options.fail_under is None else _gate(plans, options.fail_under)
    currency, rate_warnings = shown_rate()
    warnings = context.warnings + rate_warnings
    filtered = bool(options.provider or options.account)
    unknown = () if plans or filtered else NO_PLANS
    return Headroom(run["now"], plans, filtered, gate, currency, warnings, context.demo, *unknown)


def without_estimates(run: Run) -> Run:
    """An estimate counts prompts, which takes a longer read than a quick look has time for."""
    return run.varied(estimated_windows=ESTIMATES.to_frame().lazy())


def keep_seats(run: Run) -> None:
    """Price the turns once, and work out each small frame that several others are made from."""
    run.keep("readings")
    run.keep_some("billed_turns", *TURN_COLUMNS)
    run.keep("latest_polls", "vendor_amounts")
    run.keep("window_instances", "window_pace", "vendor_spend", "current_plans")
    run.keep("known_accounts", "seat_usage", "seats", "plan_windows", "plan_headroom")


def seat_rows(run: Run) -> list[Row]:
    seats, windows = pl.collect_all([run["plan_headroom"], run["plan_windows"]])
    paced = [
        row | {"pace": None if row["delta_percent"] is None else row} for row in windows.to_dicts()
    ]
    amounts, figures = (run[n].collect().to_dicts() for n in ("vendor_amounts", "latest_polls"))
    asked = polls.load().values()
    return [
        with_vendor_figures(
            _described(seat, _of(seat, paced)),
            _of(seat, amounts),
            _of(seat, figures),
            [poll for poll in asked if poll.account == seat["account"]],
            run["now"],
        )
        for seat in seats.to_dicts()
    ]


def _of(seat: Row, rows: list[Row]) -> list[Row]:
    return [row for row in rows if seat_of(row) == seat_of(seat)]


def seat_of(row: Row) -> tuple[str, str | None]:
    return row["provider"], row["account"]


def one_of_several(plan: PlanHeadroom, everyone: Sequence[PlanHeadroom]) -> bool:
    return sum(other.provider == plan.provider for other in everyone) > 1


def seat_name(plan: PlanHeadroom, everyone: Sequence[PlanHeadroom]) -> str:
    """With the start of its account's id, where a provider has several."""
    account = (plan.account or "others") if one_of_several(plan, everyone) else None
    return label(plan.provider, account)


def has_plan(seat: Row) -> bool:
    """A reading shows that there is one, even before its name is known."""
    return bool(seat["plan"] or seat["windows"] or seat["spend_source"])


def _described(seat: Row, windows: list[Row]) -> Row:
    guessed = bool(seat["window_reset_estimated"])
    quality = "estimate" if guessed else "vendor" if windows else seat["spend_source"] or "none"
    note = NOTES["estimate"] if guessed else None
    if quality == "none" and seat["plan"]:
        note = _why_no_figure(seat)
    return seat | {
        "windows": windows,
        "window_reset_estimated": guessed,
        "signal_quality": quality,
        "source": SOURCES.get(seat["harness"], seat["harness"]),
        "note": note,
    }


def _why_no_figure(seat: Row) -> str:
    if not seat["covers"]:
        return NOTES["by_use"]
    if seat["provider"] == "anthropic" and status_line_installed():
        return NOTES["installed"]
    return NOTES.get(seat["provider"], NOTES["none"])


def _gate(plans: list[PlanHeadroom], least: float) -> Gate:
    """A reset window passes, or a job would wait for a reading that only it can make."""
    measured = [(plan.left_percent, plan) for plan in plans if plan.left_percent is not None]
    if measured:
        share, plan = min(measured, key=lambda pair: pair[0])
        about = "an estimated " * (plan.signal_quality == "estimate")
        facts = f"{seat_name(plan, plans)} has {about}{left(100 - share)}"
        if share < least:
            return Gate(least, "fail", f"{facts}, which is under {least:g}%.")
        return Gate(least, "pass", f"No known limit has under {least:g}% left: {facts}.")
    if any(plan.windows for plan in plans):
        return Gate(least, "pass", "Every window has reset since it was last read.")
    return Gate(least, "unknown", "There is no reading or spend limit to hold --fail-under to.")
