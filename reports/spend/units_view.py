from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ...settings.thresholds.commits import REASONS
from ...settings.thresholds.scorecard import BASELINE_DAYS, UNITS
from ..money import amount, rate_line
from ..views.parts import local_time, no_turns, note, note_if, table, title
from ..words import count, or_dash
from .units import Cost, Units
from .waste_words import percent, window_name

WHY = REASONS | {
    "no_pull_request": "in no merged pull request",
    "no_outcome": "no outcome recorded",
}
MOVE_STYLES = {"better": "green", "worse": "red"}
FEW_UNITS = 5


def view(result: Units) -> Iterator[RenderableType]:
    since, until = (local_time(at) for at in (result.window.since, result.window.until))
    everything = result.window.since.timestamp() <= 0
    yield title("Unit costs", f"up to {until}" if everything else f"{since} to {until}")
    if not result.unplaced and not any(cost.turns for cost in result.units):
        yield no_turns(result.window)
        return
    against = "" if everything else f", against the {BASELINE_DAYS} days before"
    yield note(f"At API prices{against}.\n")
    yield cost_table(result.units, result.currency, result.change_classes)
    yield from _caveats(result)
    yield from _shares(result)
    yield from _unplaced(result)
    left_out = [each.unpriced_turns for each in (*result.units, *result.unplaced)]
    if any(left_out) or any(cost.baseline_unpriced_turns for cost in result.units):
        yield note("+ leaves out turns on a model with no price.")
    yield from note_if(rate_line(result.currency))


def cost_table(costs: Sequence[Cost], rate: ExchangeRate, classes: Sequence[Cost] = ()) -> Table:
    rows = table("", ">PER UNIT", ">UNITS", ">BASELINE", ">UNITS", ">CHANGE", "")
    for cost in costs:
        rows.add_row(UNITS[cost.kind], *_cells(cost, rate))
        for each in classes if cost.kind == "commit" else ():
            rows.add_row(f"  {each.kind}", *_cells(each, rate))
    return rows


def _cells(cost: Cost, rate: ExchangeRate) -> list[RenderableType]:
    return [
        amount(cost.per_unit_usd, rate, cost.unpriced_turns if cost.units else 0),
        f"{cost.units:,}",
        amount(
            cost.baseline_per_unit_usd,
            rate,
            cost.baseline_unpriced_turns if cost.baseline_units else 0,
        ),
        f"{cost.baseline_units:,}",
        "" if cost.change_percent is None else f"{round(cost.change_percent):+,}%",
        move(cost.direction),
    ]


def move(direction: str | None) -> Text:
    return Text(direction or "", MOVE_STYLES.get(direction or "", "dim"))


def _caveats(result: Units) -> Iterator[RenderableType]:
    costs = [*result.units, *result.change_classes]
    if any(cost.direction and min(cost.units, cost.baseline_units) < FEW_UNITS for cost in costs):
        yield note(f"With under {FEW_UNITS} units, one large piece of work decides the change.")
    idle = [count(c.without_work, UNITS[c.kind]) for c in result.units if c.without_work]
    if idle:
        yield note(f"Not counted, having no agent work: {', '.join(idle)}.")


def _shares(result: Units) -> Iterator[RenderableType]:
    if not result.window_shares:
        return
    yield Text.assemble("\n", ("Share of a plan window, per unit", "bold"), " · estimated")
    rows = table("", "WINDOW", ">SHARE", ">BASELINE")
    for share in result.window_shares:
        percents = (_percent(share.percent), _percent(share.baseline_percent))
        rows.add_row(UNITS[share.kind], window_name(share.provider, share.window), *percents)
    yield rows


def _percent(share: float | None) -> str:
    return "-" if share is None else percent(share)


def _unplaced(result: Units) -> Iterator[RenderableType]:
    if not result.unplaced:
        return
    placed = {cost.kind: cost.placed_percent for cost in result.units}
    yield Text("\nNot placed on a unit", "bold")
    rows = table("", ">PLACED", "WHY NOT THE REST", ">VALUE", ">TURNS")
    rows.columns[0].no_wrap = True
    for kind, reasons in groupby(result.unplaced, lambda each: each.kind):
        lead = (UNITS[kind], or_dash(placed[kind], "{:.1f}%"))
        for each in reasons:
            value = amount(each.api_equivalent_usd, result.currency, each.unpriced_turns)
            rows.add_row(*lead, WHY[each.reason], value, f"{each.turns:,}")
            lead = ("", "")
    yield rows
    if not any(cost.units for cost in result.units if cost.kind == "outcome"):
        yield note("To judge work: tokenops outcome record NAME --result achieved --session-id ID")
