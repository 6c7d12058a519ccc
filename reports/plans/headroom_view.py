from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ..money import amount, rate_line
from ..vendors.words import digits
from ..views.parts import indented, note, note_if, table, title
from ..words import tokens
from .headroom import Headroom, PlanHeadroom, PlanWindow, seat_name
from .meters import OLD_READING, age, alarm, lead, outlook, tier, until
from .vendor_figures import Amount

AMOUNT_NAMES = {"balance": "Credit left", "spend": "Spent", "count": "Used"}


def view(result: Headroom) -> Iterator[RenderableType]:
    if result.plans:
        yield from (title("Plan headroom"), "", limits(result.plans, result.now), "")
    elif result.filtered:
        yield "No plan or reading matches. `tokenops plan headroom` alone lists them all."
    else:
        yield "No plan or reading was found. `tokenops plan set PROVIDER PLAN` names a plan."
    for plan in result.plans:
        risk = Text(plan.overage_risk, "bold red" if plan.overage_risk == "high" else "bold")
        yield Text.assemble(f"{seat_name(plan, result.plans)}: overage risk ", risk)
        yield from (indented(note(line)) for line in _details(plan, result))
    if any(plan.spend_usd is not None or plan.amounts for plan in result.plans):
        yield from note_if(rate_line(result.currency))
    if gate := result.gate:
        yield from ("", Text(gate.reason, "" if gate.verdict == "pass" else "bold red"))


def limits(plans: Sequence[PlanHeadroom], now: datetime) -> Table:
    rows = table("PLAN", "WINDOW", ">USED", "RESETS", "PACE")
    for plan in plans:
        lines = [_window(window, now) for window in plan.windows]
        if plan.spend_pct is not None:
            resets = until(plan.spend_resets_at, now) if plan.spend_resets_at else "-"
            lines.append(("Spend limit", _used(plan.spend_pct), resets, ""))
        if not lines and (plan.amounts or plan.spend_usd is not None):
            lines.append(("no limit", "-", "-", ""))
        for at, line in enumerate(lines or [("no reading", "-", "-", "")]):
            rows.add_row("" if at else f"{seat_name(plan, plans)} {tier(plan)}", *line)
    return rows


def spend_words(plan: PlanHeadroom, rate: ExchangeRate) -> str:
    source = "reported" if plan.spend_source == "vendor" else "estimated"
    if plan.spend_usd is None:
        return f"{plan.spend_pct:.0f}% used, {source}"
    limit = f" of {amount(plan.spend_limit_usd, rate)}" if plan.spend_limit_usd else ""
    return f"{amount(plan.spend_usd, rate, plan.spend_unpriced_turns)}{limit}, {source}"


def amount_lines(plan: PlanHeadroom, rate: ExchangeRate, now: datetime) -> list[tuple[str, str]]:
    """A name and a figure for each amount that the spend limit's own line does not show."""
    limited = plan.spend_pct is not None
    shown = ("spend", "USD", plan.spend_usd, plan.spend_limit_usd)
    lines = [
        (_amount_name(each), _amount_words(each, rate, now))
        for each in plan.amounts
        if not (limited and (each.kind, each.unit, each.amount, each.limit) == shown)
    ]
    if plan.spend_source == "estimate" and not limited:
        lines.append(("Spent this month", spend_words(plan, rate)))
    return lines


def alerts(plan: PlanHeadroom) -> list[str]:
    blocked = plan.blocked and "The vendor is turning requests away."
    return [line for line in (blocked, plan.failure) if line]


def in_unit(figure: float, unit: str, rate: ExchangeRate) -> str:
    """Only dollars are converted."""
    sign, size = "-" * (figure < 0), abs(figure)
    if unit == "USD":
        return sign + amount(size, rate)
    return f"{sign}{digits(size, unit)} {unit}"


def _amount_name(each: Amount) -> str:
    name = " ".join(filter(None, [AMOUNT_NAMES[each.kind], each.period]))
    return f"{name} · {each.name}" if each.name else name


def _amount_words(each: Amount, rate: ExchangeRate, now: datetime) -> str:
    limit = f" of {in_unit(each.limit, each.unit, rate)}" if each.limit else ""
    old = f" ({until(each.read_at, now)} ago)" if now - each.read_at >= OLD_READING else ""
    return in_unit(each.amount, each.unit, rate) + limit + old


def _used(percent: float, estimated: bool = False) -> Text:
    """Never 100% while some is left."""
    shown = min(round(percent), 99) if percent < 100 else round(percent)
    return Text(f"{'~' * estimated}{shown}%", alarm(percent))


def _window(window: PlanWindow, now: datetime) -> tuple[str, Text | str, str, str]:
    resets = "~" * window.estimated + until(window.resets_at, now) if window.resets_at else "-"
    if window.used_percent is None:
        return window.name, "reset", f"{resets} ago" if window.resets_at else "-", ""
    ahead = (
        f"{lead(window.pace.delta_percent)} · " if window.pace and window.state == "open" else ""
    )
    used = _used(window.used_percent, window.estimated)
    return window.name, used, resets, ahead + outlook(window, now)


def _details(plan: PlanHeadroom, result: Headroom) -> Iterator[str]:
    for window in plan.windows:
        if window.counted is not None and window.allowed is not None:
            shown = tokens if window.unit == "tokens" else "{:,.0f}".format
            counts = f"{shown(window.counted)} of {shown(window.allowed)}"
            yield f"{window.name}: {counts} {window.unit}."
        if read := age(window, result.now):
            yield f"{window.name}: {read}."
    if plan.spend_pct is not None:
        yield f"Spend: {spend_words(plan, result.currency)}."
    for name, figure in amount_lines(plan, result.currency, result.now):
        yield f"{name}: {figure}."
    yield from alerts(plan)
    if plan.note:
        yield plan.note
