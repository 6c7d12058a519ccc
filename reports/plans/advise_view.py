from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import indented, note, table, title
from ..words import count, dollars
from .advise import Advice, Option, ProviderAdvice
from .advise_words import option_name, window_name


def view(result: Advice) -> Iterator[RenderableType]:
    if not result.providers:
        yield "There is no plan to replay. Name yours with `tokenops plan set PROVIDER PLAN`."
    accounts = Counter(each.provider for each in result.providers)
    for number, advice in enumerate(result.providers):
        if number:
            yield ""
        who = advice.provider + f" ({advice.account})" * (accounts[advice.provider] > 1)
        yield from _provider(advice, f"{who}: {advice.display or advice.plan or 'no plan'}")
    if any(each.options for each in result.providers):
        yield ""
        yield note(
            "Fees are list prices. Overflow and API are the recorded usage at API prices. Tiers "
            "are scaled by their vendor's stated multiples, so confidence is medium at best."
        )


def _provider(advice: ProviderAdvice, heading: str) -> Iterator[RenderableType]:
    chosen = advice.recommendation
    if advice.days is None:
        yield title(heading, "not replayed")
        yield indented(Text(chosen.reason))
        return
    span = f"{count(round(advice.days), 'day')}, {count(advice.windows, 'window')}"
    yield title(heading, f"{span} · confidence {advice.confidence}")
    yield ""
    options = table("OPTION", ">LOCKOUTS", ">BLOCKED", ">PEAK", ">PER MONTH", ">SAVES")
    for option in advice.options:
        taken = (option.plan, option.overflow) == (chosen.plan, chosen.overflow)
        options.add_row(*_cells(option), style="bold" if taken else None)
    yield options
    yield ""
    yield Text.assemble((f"Recommendation: {chosen.action}. ", "bold"), chosen.reason)
    yield from map(note, advice.notes)


def _cells(option: Option) -> tuple[str, ...]:
    hours, peak = option.blocked_hours, option.peak_percent
    blocked = f"{hours / 24:.1f}d" if hours >= 24 else f"{hours:.1f}h"
    return (
        option_name(option.display, option.overflow) + " (now)" * option.current,
        f"{option.lockouts:,}" + "+" * (option.floor and not option.overflow),
        blocked if option.lockouts else "-",
        "-" if peak is None else f"{peak:,.0f}% {window_name(option.peak_window or '')}",
        dollars(option.monthly_usd, option.unpriced_turns),
        "-" if option.current else dollars(option.saves_usd),
    )
