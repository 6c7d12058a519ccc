from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from rich.bar import Bar
from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ...settings import clock
from ...settings.cuts import CUTS, HISTORY_DAYS
from ...settings.periods import EPOCH
from ..money import amount, amount_with_dollars, rate_line
from ..plans.window_words import label, left
from ..views.parts import agent_label, indented, no_turns, note, note_if, span, table, title
from ..words import count, tokens, whole_percent
from .by_key import Coverage, Fees, Figures, Forecast, Row, Spend
from .plans_view import multiple, plan_lines

SIDE_CALLS = "model-calls"  # the id that Claude Code logs them under
BAR_WIDTH = 24
SHORT_ID = 13  # an id that starts with the time of day differs from the next only this far in
METHODS = {"holt": "Holt's method", "linear": "a straight line"}


def view(result: Spend) -> Iterator[RenderableType]:
    yield title(f"Spend by {result.by.replace('_', ' ')}", span(result.window, result.timezone))
    if result.fleet:
        yield result.fleet.sentence()
    if result.session:
        yield f"Session {result.session}"
    for column, value in result.only.items():
        yield f"Only {column.removesuffix('_id')} {value}"
    if whose := result.plan_window:
        name = f"{label(whose.provider)}'s {whose.name.lower()} window"
        yield f"Only the turns that count against {name}, which has {left(whose.used_percent)}."
        if whose.others:
            yield note(f"For another plan's, give --since {' or '.join(whose.others)}.")
    yield ""
    if result.rows:
        yield _table(result)
        yield ""
        if result.coverage:
            yield from _coverage(result, result.coverage)
            yield ""
        yield from _totals(result.total, result.fees, result.currency, result.unknown_usage or 0)
    elif result.unknown_usage:
        yield "No response in this window said what it used."
    else:
        yield no_turns(result.window)
    if result.fleet and result.rows:
        yield note("Your plans apply to your own turns only, and no plan's fee is counted.")
    yield from plan_lines(result)
    if result.forecast:
        yield ""
        yield from _forecast(result.forecast, result.currency)
    yield from note_if(rate_line(result.currency))


def _local(moment: datetime, result: Spend) -> datetime:
    return moment.astimezone(ZoneInfo(result.timezone) if result.timezone else None)


def _table(result: Spend) -> Table:
    cut, rate, total = CUTS[result.by], result.currency, result.total
    columns: dict[str, Callable[[Figures], str]] = {
        "SESSIONS": lambda row: f"{row.sessions:,}" if isinstance(row, Row) else "",
        "TURNS": lambda row: f"{row.turns:,}",
        "TOKENS": lambda row: tokens(row.tokens),
        "API VALUE": lambda row: amount(row.api_equivalent_usd, rate, row.unpriced_turns),
        "BILLED": lambda row: _billed(row, rate),
    }
    if "sessions" not in cut.details:
        del columns["SESSIONS"]
    if result.by == "workflow":  # room for whole ids, which --workflow-id takes
        del columns["TOKENS"]
    if total.billed_usd is None:
        del columns["BILLED"]
    lines = table(result.by.replace("_", " ").upper(), *(f">{name}" for name in columns))
    rows = _with_idle_periods(result, cut.period) if cut.period and not result.top else result.rows
    sizes = [
        row.api_equivalent_usd or 0 if total.api_equivalent_usd else row.tokens for row in rows
    ]
    id_length = _id_length(rows)
    if cut.period:
        lines.columns[0].no_wrap = True
        lines.add_column()
    for row, size in zip(rows, sizes, strict=True):
        lines.add_row(
            _label(row, result, id_length),
            *(cell(row) for cell in columns.values()),
            *([_bar(size, max(sizes))] if cut.period else []),
            style=None if row.turns else "dim",
        )
    if others := result.others:
        lines.add_row(f"({count(others.keys, 'other')})", *(f(others) for f in columns.values()))
    lines.add_row("Total", *(cell(total) for cell in columns.values()), style="bold")
    return lines


def _billed(row: Figures, rate: ExchangeRate) -> str:
    known = row.billed_usd is not None
    return amount(row.billed_usd, rate, row.unknown_billed_turns) if known else "unknown"


def _bar(size: float, largest: float) -> Bar:
    sliver = largest / BAR_WIDTH / 7  # so that a little never looks like nothing
    bar = Bar(largest, 0, max(size, sliver) if size else 0, width=BAR_WIDTH)
    bar.style = Style(color="cyan")  # with no background, its padding is trimmed
    return bar


def _with_idle_periods(result: Spend, period: Callable[[date], str]) -> list[Row]:
    """Neither the years before the first turn of `--since all` nor days to come are idle."""
    used, since = {row.key or "": row for row in result.rows}, result.window.since
    first = _local(since, result).date()
    last = _local(min(result.window.until - timedelta.resolution, clock.now()), result).date()
    keys = {period(first + timedelta(step)) for step in range((last - first).days + 1)}
    start = min(used) if since <= EPOCH else ""
    return [
        used.get(key) or Row(0, 0, 0, 0, 0, 0.0, 0, 0.0, 0.0, 0, key)
        for key in sorted(keys | used.keys())
        if key >= start
    ]


def _id_length(rows: list[Row]) -> int:
    """How much of these ids tells them apart."""
    keys, length = {row.key or "" for row in rows}, SHORT_ID
    while len({key[:length] for key in keys}) < len(keys):
        length += 1
    return length


def _label(row: Row, result: Spend, id_length: int) -> RenderableType:
    cut = CUTS[result.by]
    if not row.key:
        return Text(cut.missing)
    name = row.key[:id_length] if cut.opaque else row.key
    if cut.column == "subagent_id" and row.key == SIDE_CALLS:
        name = "(compaction and side calls)"
    label = Text(agent_label(name) if cut.column == "harness" else name)
    harness = row.harness and agent_label(row.harness)
    for detail in (harness, row.repo, row.session_id and f"in {row.session_id[:SHORT_ID]}"):
        if detail:
            label.append(f" · {detail}")
    return Group(label, indented(note(row.title))) if row.title else label


def _coverage(result: Spend, tags: Coverage) -> Iterator[RenderableType]:
    tag, rate = result.by.replace("_", " "), result.currency
    measure = "API value" if tags.measured_by == "value" else "turns"
    yield f"{whole_percent(tags.tagged_percent or 0)} of the work carries a {tag}, by {measure}."
    if tags.untagged_turns:
        untagged = _part(tags.untagged_usd, tags.untagged_turns, rate)
        homeless = _part(tags.no_directory_usd, tags.no_directory_turns, rate)
        yield f"Untagged: {untagged}."
        if tags.no_directory_turns:
            yield f"Of that, with no directory recorded: {homeless}."
    if tags.untagged_turns == result.total.turns:
        yield note("Tags come from allocation.rules in your config.")


def _part(usd: float | None, turns: int, rate: ExchangeRate) -> str:
    return count(turns, "turn") if usd is None else f"{amount(usd, rate)} in {count(turns, 'turn')}"


def _totals(
    total: Figures, fees: Fees | None, rate: ExchangeRate, uncounted: int
) -> Iterator[RenderableType]:
    """Each on its own line: what a plan covered is value, not money, and is added to no bill."""
    value = amount_with_dollars(total.api_equivalent_usd, rate, total.unpriced_turns + uncounted)
    lines = [("API value", value, "all these tokens at list prices")]
    if total.plan_covered_usd is not None:
        covered = amount_with_dollars(total.plan_covered_usd, rate)
        lines.append(("Plan-covered", covered, "the part of that value not billed by use"))
    if total.billed_usd is None:
        lines.append(("Billed", "unknown", "on a plan, API value is not your bill"))
    else:
        unknown = total.unknown_billed_turns
        rest = f"unknown for {count(unknown, 'turn')}" if unknown else "plan fees apart"
        billed = amount_with_dollars(total.billed_usd, rate, unknown + uncounted)
        lines.append(("Billed", billed, f"metered use; {rest}"))
    if fees:
        paid = amount_with_dollars(fees.fee_usd, rate, fees.unpriced_plans)
        lines.append(("Plan fees", paid, "prorated over this window"))
    if fees and fees.value_multiple is not None:
        lines.append(("Value per fee", multiple(fees.value_multiple), "plan-covered over fees"))
    grid = table("", ">", "", headed=False)
    grid.columns[0].no_wrap = True
    for name, figure, meaning in lines:
        grid.add_row(name, figure, note(meaning))
    yield grid
    if total.unpriced_turns:
        yield note(f"+ leaves out {count(total.unpriced_turns, 'turn')} with no known price.")
    if uncounted:
        yield note(f"+ leaves out the unknown usage of {count(uncounted, 'proxied response')}.")


def _forecast(forecast: Forecast, rate: ExchangeRate) -> Iterator[RenderableType]:
    if not forecast.method:
        yield (
            f"No forecast: it takes priced work on a day before yesterday, in the last "
            f"{HISTORY_DAYS} days."
        )
        return
    basis = f"{METHODS[forecast.method]} on {count(forecast.history_days, 'closed day')}"
    yield title("Forecast of all API value", basis)
    lines = table("DAY", ">EXPECTED", ">LOW", ">HIGH")
    for day in forecast.days:
        figures = (day.api_equivalent_usd, day.low_usd, day.high_usd)
        lines.add_row(day.day.isoformat(), *(amount(usd, rate) for usd in figures))
    yield lines
    whole = amount_with_dollars(forecast.api_equivalent_usd, rate, forecast.unpriced_turns)
    yield Text(f"{count(len(forecast.days), 'day')} from today: {whole}", "bold")
    if forecast.spike_day:
        yield note(f"{forecast.spike_day} was a lone spike, and counts as an ordinary day.")
    if forecast.unpriced_turns:
        yield note(f"+ its history leaves out {count(forecast.unpriced_turns, 'unpriced turn')}.")
