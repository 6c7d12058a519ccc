from collections.abc import Iterator
from zoneinfo import ZoneInfo

from rich.console import RenderableType
from rich.text import Text

from ..money import amount, rate_line
from ..views.findings import finding_block
from ..views.parts import indented, note, note_if, title
from ..words import count, day_name
from .cards import budget_left, budget_name, grid
from .glance import Card, Glance
from .headroom import seat_name
from .headroom_view import in_unit, limits
from .meters import alarm, share_left, shortest_first, until
from .window_words import left

SHOWN_FINDINGS = 5
SHORT_NAMES = {"Session": "5h", "Weekly": "wk", "Daily": "day", "30-day": "30d"}


def view(result: Glance) -> Iterator[RenderableType]:
    match result.layout:
        case "oneline":
            yield _oneline(result)
        case "findings":
            yield from _findings(result, len(result.findings))
        case "brief":
            yield from _brief(result)
        case _:
            yield from _cards(result)


def _cards(result: Glance) -> Iterator[RenderableType]:
    now = result.now.astimezone(ZoneInfo(result.timezone))
    yield title("TokenOps", f"plans and limits · {day_name(now)} {now:%H:%M}")
    if (cards := grid(result)).cards:
        yield from ("", cards)
        yield from note_if(rate_line(result.currency))
    if result.findings:
        yield ""
        yield from _findings(result, SHOWN_FINDINGS)
    if result.next_steps:
        yield from ("", title("Next"))
    for step in result.next_steps:
        yield indented(Text.assemble(f"{step.why}:\n  ", (step.command, "bold")))


def _brief(result: Glance) -> Iterator[RenderableType]:
    if result.plans:
        yield limits(result.plans, result.now)
    else:
        yield "No plan or reading was found. `tokenops glance` has the next step."
    yield from (Text.assemble("Budget ", share) for share in _budgets(result))


def _findings(result: Glance, most: int) -> Iterator[RenderableType]:
    found, analysed = result.findings, result.sessions_analysed_at
    heading = title("Findings", str(len(found)) if found else "none")
    if analysed is None:
        heading.append(" · sessions are analysed at the next refresh", "dim")
    elif (result.now - analysed).total_seconds() >= 60:
        heading.append(f" · sessions analysed {until(analysed, result.now)} ago", "dim")
    yield heading
    yield from (indented(finding_block(finding)) for finding in found[:most])
    if more := len(found[most:]):
        yield indented(note(f"`tokenops glance --findings` has {count(more, 'other')}."))


def _budgets(result: Glance) -> Iterator[Text]:
    for budget in result.budgets:
        used = budget.used_percent
        yield Text.assemble(f"{budget_name(budget)} ", (budget_left(budget), alarm(used)))


def _oneline(result: Glance) -> Text:
    parts = [
        Text.assemble(
            f"{card.api_name or seat_name(card, result.plans)} ",
            Text(" · ").join(_shares(card, result)),
        )
        for card in result.plans or result.without_plan
    ]
    line = Text(" | ").join([*parts, *_budgets(result)]) or Text("No usage")
    line.overflow = "ignore"
    return line


def _shares(card: Card, result: Glance) -> list[Text]:
    shares: list[Text] = []
    for window in shortest_first(card):
        length, _, series = window.name.partition(" · ")
        name = f"{SHORT_NAMES.get(length, length)} {series}".rstrip()
        out = window.pace and window.pace.runs_out_at
        share = share_left(window), alarm(window.used_percent)
        shares.append(
            Text.assemble(f"{name} ", share, f" (out in {until(out, result.now)})" if out else "")
        )
    if card.spend_pct is not None:
        shares.append(Text.assemble("spend ", (left(card.spend_pct), alarm(card.spend_pct))))
    credit = [each for each in card.amounts if each.kind == "balance"]
    for each in credit or ([] if shares else card.amounts):
        words = in_unit(each.amount, each.unit, result.currency)
        shares.append(Text(f"{words} {'left' if credit else 'used'}"))
    if not shares and not card.last_30_days.turns:
        return [Text("no reading")]
    value = amount(card.today.api_equivalent_usd, result.currency, card.today.unpriced_turns)
    return shares or [Text(f"{value} value today")]
