from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ...settings.periods import EPOCH
from ...settings.thresholds.evidence import ANY_TIP, LABELS
from ...settings.thresholds.tips import FEWEST_SESSIONS, MOST_MOVE_PERCENT
from ...transforms.coach.difference import CONFIDENCE, FEWEST_A_SIDE
from ..money import amount, rate_line
from ..views.fitting import FirstThatFits
from ..views.parts import local_time, note, note_if, sections, table, title
from ..words import count, dollars, or_dash, tokens
from .stats import Budget, CoachStats, Holdout, Intervention, ReadGuard, SessionBudget
from .words import SHORT_ID_CHARS

DEAREST = 5
COUNTS, VALUES = (">SHOWN", ">HELD", ">OBSERVED"), (">EXPECTED", ">REALIZED")
MINUTE_CHARS, DAY_CHARS = len("2026-03-15 09:30"), len("2026-03-15")


def view(result: CoachStats) -> Iterator[RenderableType]:
    since, until = result.window.since, local_time(result.window.until)
    yield title("Coach", f"{local_time(since) if since > EPOCH else 'up'} to {until}")
    parts = {
        "Sessions": _sessions(result),
        "Tips": _tips(result.budget),
        "Read guard": _reads(result.read_guard),
        "Savings": _savings(result),
        "Latest decisions": _latest(result),
    }
    yield from sections(parts)
    yield from note_if(rate_line(result.currency))


def _sessions(result: CoachStats) -> Iterator[RenderableType]:
    budget = result.budget
    yield from _session_budget(budget.session_budget)
    if budget.sessions:
        steps = (f"{sessions:,} at {step}%" for step, sessions in budget.reached.items())
        yield f"Reached a share of it: {', '.join(steps)}"
        yield FirstThatFits(_dearest(result, MINUTE_CHARS), _dearest(result, DAY_CHARS))
    else:
        yield "No session was recorded at half of it."
    if budget.unpriced_models:
        yield "Not priced, so their sessions spent more than the coach could count:"
        for each in budget.unpriced_models:
            yield f"  {each.model or 'no model named'}: {count(each.unpriced_turns, 'turn')}"
        yield note("`tokenops pricing set` or `pricing alias` gives a model a rate.")


def _dearest(result: CoachStats, time_chars: int) -> Table:
    rows = table("SESSION", "WHEN", ">API VALUE", ">SESSION BUDGET", ">REACHED")
    for each in result.budget.sessions[:DEAREST]:
        rows.add_row(
            each.session_id[:8],
            local_time(each.time)[:time_chars],
            amount(each.api_equivalent_usd, result.currency, each.unpriced_turns),
            amount(each.budget_usd, result.currency),
            f"{each.percent:,.0f}%",
        )
    return rows


def _session_budget(budget: SessionBudget) -> Iterator[str]:
    read, size = budget.derivation, f"Session budget: {dollars(budget.usd)}"
    if budget.source == "own":
        yield f"{size}, set with `hooks install --budget`"
    elif budget.source == "default":
        yield f"{size}, the default, until {FEWEST_SESSIONS} sessions are known"
    else:
        yield f"{size}, from your {budget.source} session ({dollars(read.percentile_usd)})"
        yield f"  of {read.sessions:,} in the {read.days} days to {read.derived_on}"
        if read.held_from_usd:
            yield (
                f"  held from {dollars(read.held_from_usd)}: it was {dollars(read.previous_usd)}, "
                f"and moves at most {MOST_MOVE_PERCENT}% a week"
            )


def _tips(budget: Budget) -> Iterator[str]:
    for kind in dict.fromkeys(each.kind for each in budget.unsaid):
        reasons = (f"{e.tips:,} {e.why.replace('_', ' ')}" for e in budget.unsaid if e.kind == kind)
        yield f"{LABELS[kind].capitalize()}s not said: {', '.join(reasons)}"
    each = budget.forecasts
    if each.came_true or each.lasted or each.open or each.unforecast:
        yield (
            f"Run-out forecasts: {each.came_true:,} came true, {each.lasted:,} lasted after all, "
            f"{each.open:,} still open"
        )
        yield f"Windows that ran out with no forecast: {each.unforecast:,}"


def _reads(guard: ReadGuard) -> Iterator[str]:
    if not guard.rereads:
        yield "No needless re-read was recorded."
        return
    yield f"{count(guard.rereads, 'needless re-read')} in {count(guard.sessions, 'session')}"
    yield f"Let through: {guard.let_through:,} ({tokens(guard.let_through_tokens)} tokens)"
    yield f"Refused: {guard.refused:,}, of which {guard.retried:,} asked for again"


def _savings(result: CoachStats) -> Iterator[RenderableType]:
    if not result.savings.ledger:
        yield "Nothing is recorded yet. `tokenops coach` says which hooks are missing."
        return
    halves = Group(_ledger(result, *COUNTS), "", _ledger(result, *VALUES))
    yield FirstThatFits(_ledger(result, *COUNTS, *VALUES), halves)
    yield note(
        "Expected is the coach's estimate, for each turn after a tip is followed. Realized needs "
        "a holdout, and only budget and compact tips are ever held."
    )
    compared = result.savings.holdout
    for each in compared:
        if each.kind != ANY_TIP or len(compared) > 2:  # with one kind, any tip is that kind
            label = LABELS[each.kind]
            headed = Group(label.capitalize(), _sides(each, result, ""))
            yield from ("", FirstThatFits(_sides(each, result, f"{label}, "), headed))
            yield _verdict(each, result)


def _ledger(result: CoachStats, *headers: str) -> Table:
    rows = table("KIND", *headers)
    for each in result.savings.ledger:
        counts = (f"{number:,}" for number in (each.shown, each.held, each.observed))
        values = _expected(each, result.currency), _realized(each, result.currency)
        cells = dict(zip((*COUNTS, *VALUES), (*counts, *values), strict=True))
        rows.add_row(LABELS[each.kind], *map(cells.get, headers))
    return rows


def _expected(each: Intervention, currency: ExchangeRate) -> str:
    if each.expected_usd is not None:
        return f"~{amount(each.expected_usd, currency)} a turn"
    return f"~{tokens(each.expected_tokens)} tokens" if each.expected_tokens else "-"


def _realized(each: Intervention, currency: ExchangeRate) -> str:
    if each.realized_usd is None:
        return "not established"
    return f"{amount(each.realized_usd, currency)} a session"


def _sides(holdout: Holdout, result: CoachStats, prefix: str) -> Table:
    rows = table("HOLDOUT", ">SESSIONS", ">SPEND AFTER", ">COMPACTED", ">COMMIT IN A DAY")
    for name, side in ("shown", holdout.shown), ("held", holdout.held):
        shares = side.compacted_percent, side.committed_percent
        rows.add_row(
            prefix + name,
            f"{side.sessions:,}",
            amount(side.spend_after_usd, result.currency),
            *(or_dash(share, "{:.0f}%") for share in shares),
        )
    return rows


def _verdict(holdout: Holdout, result: CoachStats) -> Text:
    low, high, saved = (
        amount(usd, result.currency) for usd in (holdout.low, holdout.high, holdout.estimate)
    )
    interval = f"{CONFIDENCE:.0%} interval {low} to {high}"
    if holdout.estimate is None:
        words = f"Not established: it takes {FEWEST_A_SIDE} sessions a side."
    elif holdout.established:
        words = f"Realized: {saved} a session ({interval})."
    else:
        words = f"Not established: the {interval} includes zero."
    if left_out := holdout.shown.unpriced_sessions + holdout.held.unpriced_sessions:
        words += f" It leaves out {count(left_out, 'session')} of unknown cost."
    return Text(words + " It may do harm." * bool(holdout.harm))


def _latest(result: CoachStats) -> Iterator[RenderableType]:
    if result.savings.latest:
        yield FirstThatFits(_decisions(result, None), _decisions(result, SHORT_ID_CHARS))
        yield note("`tokenops explain ID` gives the evidence.")


def _decisions(result: CoachStats, id_chars: int | None) -> Table:
    rows = table("WHEN", "KIND", "ID")
    for each in result.savings.latest:
        kind = LABELS.get(each.kind, each.kind)
        rows.add_row(local_time(each.time), kind, each.decision_id[:id_chars])
    return rows
