"""A card for each plan, in as many columns as fit."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.panel import Panel
from rich.rule import Rule
from rich.segment import Segment, SegmentLines
from rich.text import Text

from ..budgets import words
from ..money import amount
from ..views.parts import note
from ..words import tokens
from .glance import BudgetShare, Card, Cost, Glance
from .headroom import PlanWindow, seat_name
from .headroom_view import alerts, amount_lines, spend_words
from .meters import Meter, age, alarm, lead, outlook, share_left, shortest_first, tier, until
from .window_words import left

NARROWEST, WIDEST, ALONE, GAP, FRAME = 39, 48, 60, 2, 4


class Grid(msgspec.Struct, frozen=True):
    cards: list[RenderableType]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        room = options.max_width + GAP
        columns = max(1, min(len(self.cards), room // (NARROWEST + GAP)))
        width = max(FRAME + 2, min(room // columns - GAP, WIDEST if columns > 1 else ALONE))
        inside, outside = options.update_width(width - FRAME), options.update_width(width)
        for first in range(0, len(self.cards), columns):
            bodies = [console.render_lines(c, inside) for c in self.cards[first : first + columns]]
            height = max(map(len, bodies)) + 2
            panels = (
                Panel(SegmentLines(body, True), box.ROUNDED, border_style="dim", height=height)
                for body in bodies
            )
            for line in zip(*(console.render_lines(p, outside) for p in panels), strict=True):
                yield from (part for card in line for part in (*card, Segment(" " * GAP)))
                yield Segment.line()


class Pair(msgspec.Struct, frozen=True):
    """A name and a figure at the two ends of a line, or on two lines if they would meet."""

    name: Text | str
    figure: Text | str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        gap = options.max_width - cell_len(f"{self.name}{self.figure}")
        yield Text.assemble(self.name, " " * gap if gap > 0 else "\n", self.figure)


def grid(result: Glance) -> Grid:
    cards = [*result.plans, *result.without_plan]
    bodies = [_plan(card, card.api_name or seat_name(card, cards), result) for card in cards]
    if result.budgets:
        bodies.insert(len(result.plans), _budgets(result.budgets, result.now))
    return Grid([Group(*body) for body in bodies])


def _plan(card: Card, name: str, result: Glance) -> Iterator[RenderableType]:
    source = note(f" [{card.source}]" if card.source else "")
    yield Pair(Text.assemble((name, "bold"), source), tier(card) or note("plan not set"))
    yield Rule(style="dim")
    for window in shortest_first(card):
        yield from _window(window, result.now)
    if card.spend_pct is not None:
        yield Pair("Spend limit", Text(left(card.spend_pct), alarm(card.spend_pct)))
        yield Meter(card.spend_pct)
        yield spend_words(card, result.currency)
        if card.spend_resets_at:
            yield f"Resets in {until(card.spend_resets_at, result.now)}"
        yield ""
    if amounts := amount_lines(card, result.currency, result.now):
        yield from (Pair(f"{name}:", Text(figure, "bold")) for name, figure in amounts)
        yield ""
    for line in alerts(card):
        yield from (Text(line, "red"), "")
    if card.note:
        yield from (note(card.note), "")
    if card.overage_risk in ("high", "medium"):
        risk = Text(card.overage_risk.upper(), alarm(100 - (card.left_percent or 0)))
        yield Pair("Overage risk:", risk)
    if (used := card.plan_use.plan_used_percent) is not None:
        yield Pair("Plan used, 7 days:", f"{used:.0f}%")
    if (covered := card.plan_use.on_plan_percent) is not None:
        yield Pair("On the plan, 7 days:", f"{int(covered)}%")
    if not card.last_30_days.turns:
        yield note("No turn seen here in 30 days.")
        return
    yield Pair("Today:", cost_words(card.today, result))
    yield Pair("30 days:", cost_words(card.last_30_days, result))
    yield from map(note, footnotes(card, result))


def _window(window: PlanWindow, now: datetime) -> Iterator[RenderableType]:
    yield Pair(Text(window.name), Text(share_left(window), alarm(window.used_percent)))
    if window.used_percent is None:
        ago = f"{until(window.resets_at, now)} ago" if window.resets_at else "by now"
        yield note(f"Reset {ago}; not read since")
    else:
        yield Meter(window.used_percent)
        resets = (
            f"Resets in {until(window.resets_at, now)}" if window.resets_at else "Reset unknown"
        )
        yield Pair(resets, note(age(window, now) or ""))
    if window.state == "used_up":
        yield Text("Used up", "red")
    elif pace := window.pace:
        way = "ahead" if pace.delta_percent > 0 else "behind" if pace.delta_percent else "even"
        end = "lasts to reset" if pace.lasts else outlook(window, now)
        yield Text(
            f"Pace: {way} ({lead(pace.delta_percent)}) · {end}", "red" if pace.runs_out_at else ""
        )
    yield ""


def _mostly_unpriced(cost: Cost) -> bool:
    return 2 * cost.unpriced_turns > cost.turns


def cost_words(cost: Cost, result: Glance) -> str:
    if not cost.turns:
        return "nothing"
    value = amount(cost.api_equivalent_usd, result.currency, cost.unpriced_turns)
    return f"{value} · " * (not _mostly_unpriced(cost)) + f"{tokens(cost.tokens)} tok"


def footnotes(card: Card, result: Glance) -> Iterator[str]:
    month = card.last_30_days
    if month.turns and not _mostly_unpriced(month):
        if card.covered_turns == month.turns:
            yield "At API prices; the plan covers it."
        elif card.metered_turns and card.billed_usd is not None:
            unknown = month.turns - card.covered_turns - card.metered_turns
            unknown += card.metered_unpriced_turns
            yield f"At API prices; {amount(card.billed_usd, result.currency, unknown)} billed."
        elif card.covered_turns:
            yield f"At API prices; {100 * card.covered_turns // month.turns}% on the plan."
        else:
            yield "At API prices; may not be your bill."
    if month.unpriced_turns:
        share = int(100 * month.unpriced_turns / month.turns)
        yield f"{share or '<1'}% of turns have no price yet."


def _budgets(budgets: list[BudgetShare], now: datetime) -> Iterator[RenderableType]:
    yield Text("Budgets", "bold")
    yield Rule(style="dim")
    for at, budget in enumerate(budgets):
        used, gaps = budget.used_percent, budget.left_out
        yield from [""] * (at > 0)
        yield Pair(budget_name(budget), Text(budget_left(budget), alarm(used)))
        if used is not None:
            yield Meter(used)
            spent = words.amount(budget.used, budget.basis, gaps)
            limit = words.amount(budget.limit, budget.basis)
            yield f"{spent} of {limit} {words.UNITS[budget.basis]}"
        yield f"Resets in {until(budget.resets_at, now)}"


def budget_name(budget: BudgetShare) -> str:
    return budget.name if budget.name == budget.window else f"{budget.name} · {budget.window}"


def budget_left(budget: BudgetShare) -> str:
    if (used := budget.used_percent) is None:
        return "unknown"
    partial = budget.left_out > 0 and used < 100
    return "at most " * partial + left(used)
