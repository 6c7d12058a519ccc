from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...settings.periods import EPOCH
from ...settings.sections.context_limits import LATE_COMPACTION_TURNS
from ...settings.thresholds.waste import CLASSES
from ..money import amount, rate_line
from ..views.parts import agent_label, indented, local_time, no_turns, note, table, title
from ..words import count, tokens
from .waste import Amount, Class, Limits, NextStep, Waste
from .waste_words import percent, window_name


def view(result: Waste) -> Iterator[RenderableType]:
    since, until = result.window.since, local_time(result.window.until)
    yield title("Avoidable usage", f"{local_time(since) if since > EPOCH else 'up'} to {until}")
    if result.fleet:
        yield result.fleet.sentence()
    yield ""
    if not result.used.turns:
        yield no_turns(result.window)
        return
    yield _totals(result)
    yield ""
    yield _classes(result)
    yield from map(note, _notes(result))
    yield ""
    yield _realized(result)
    if result.next_step:
        yield ""
        yield from _next(result, result.next_step)
    if result.limits:
        yield ""
        yield title("Limits", "change them in the config, under coaching.context_limits")
        yield _limits(result.limits)


def _money(part: Amount, result: Waste) -> str:
    return amount(part.usd, result.currency, part.unpriced_turns)


def _totals(result: Waste) -> Table:
    rows = table("", ">", ">", "", headed=False)
    for name, part in ("used", result.used), ("avoidable", result.avoidable):
        lines = [
            f"{percent(share.percent)} of {window_name(share.provider, share.window)}"
            for share in part.window_shares
        ]
        if part is result.avoidable and result.used.tokens:
            lines.insert(0, f"{percent(100 * part.tokens / result.used.tokens)} of the tokens used")
        rows.add_row(name, f"{tokens(part.tokens)} tokens", _money(part, result), "\n".join(lines))
    return rows


def _classes(result: Waste) -> Table:
    main = [share.provider for share in result.used.window_shares[:1]]
    rows = table("CLASS", ">TOKENS", ">API VALUE", *[">WINDOW"] * len(main), ">TURNS", "GUARDRAIL")
    rows.columns[-1].no_wrap = True
    for each in result.classes:
        shares = {share.provider: percent(share.percent) for share in each.window_shares}
        figures = [tokens(each.tokens), _money(each, result)]
        figures += [*(shares.get(provider, percent(0)) for provider in main), f"{each.turns:,}"]
        shown = figures if each.measured else ["-"] * len(figures)
        style = "" if each.tokens else "dim"
        rows.add_row(CLASSES[each.name].label, *shown, _guardrail(each), style=style)
    return rows


def _guardrail(each: Class) -> str:
    return each.guardrail + "*" * each.guardrail_ready if each.guardrail else "none"


def _notes(result: Waste) -> Iterator[str]:
    if any(each.guardrail_ready for each in result.classes):
        yield "* ready for its next step; `tokenops coach` has the evidence"
    if any(each.name == "over_tiered_model" and not each.measured for each in result.classes):
        yield "Over-tiered model is not measured: no advice on models was recorded."
    if result.fleet:
        yield "Abandoned sessions are not measured: that takes each machine's repositories."
    elif unjudged := result.unjudged_sessions:
        yield (
            f"Abandoned leaves out {count(unjudged, 'session')} whose commits cannot be told; "
            "`tokenops spend --by commit` says why."
        )
    if shares := result.used.window_shares:
        name = window_name(shares[0].provider, shares[0].window)
        yield f"WINDOW is of {name}, estimated from your past windows."
    if unpriced := result.used.unpriced_turns:
        yield f"+ leaves out {count(unpriced, 'turn')} with no known price."
    if line := rate_line(result.currency):
        yield line


def _realized(result: Waste) -> str:
    saved = result.realized
    if not saved.measured:
        return "Realized savings: not measured, as no guard recorded a decision."
    money = amount(saved.usd, result.currency, saved.unpriced)
    refused = count(saved.refusals, "refused re-read")
    sources = f"{refused} ({tokens(saved.tokens)} tokens)"
    if saved.tips_usd is not None:
        tips = amount(saved.tips_usd, result.currency)
        sources += f" and the tips in {count(saved.tipped_sessions, 'session')} ({tips})"
    return f"Realized savings: {money}, from {sources}."


def _next(result: Waste, step: NextStep) -> Iterator[RenderableType]:
    largest = next(each for each in result.classes if each.name == step.name)
    size = f"{_money(largest, result)} in {count(largest.sessions, 'session')}"
    yield title(f"Next: {CLASSES[step.name].label}", size)
    yield indented(Text(step.action))
    if step.command:
        yield indented(Text(f"→ {step.command}"))


def _limits(limits: list[Limits]) -> Table:
    line = f">FOR {LATE_COMPACTION_TURNS} TURNS"
    rows = table("AGENT", ">CONTEXT", line, ">GROWTH A TURN", ">SAME CALL IN A ROW")
    for each in limits:
        sizes = each.max_context_tokens, each.compact_at_tokens, each.context_growth_per_step_tokens
        shown = (tokens(size) if size else "-" for size in sizes)
        rows.add_row(agent_label(each.harness), *shown, str(each.max_consecutive_agent_loops))
    return rows
