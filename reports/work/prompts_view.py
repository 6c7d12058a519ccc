from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ...settings.thresholds import story as limits
from ..money import amount
from ..views.parts import indented, note, table, title
from ..words import count, duration, tokens
from .no_instructions import left_out
from .prompts import Prompts, Quote, Recommendation
from .wording_parts import heading, nothing_found

BAR_CELLS = 30


def view(result: Prompts) -> Iterator[RenderableType]:
    yield heading("Your prompts", result)
    if result.prompts:
        typed = f"{count(result.prompts, 'prompt')} in {count(result.sessions, 'session')}"
        yield f"{typed}, {result.mean_words:g} words on average"
    elif not result.scratch_sessions:
        yield ""
        yield nothing_found(result, "prompts")
    if result.scratch_sessions:
        yield note(left_out(result.scratch_sessions))
    if result.quotes_gone:
        unquoted = count(result.quotes_gone, "prompt")
        yield note(f"Cannot quote {unquoted}: the transcript is gone, or on another machine.")
    if result.prompts:
        yield from _advice(result.recommendations, result.currency)
        yield from _figures(result)


def _advice(recommendations: list[Recommendation], rate: ExchangeRate) -> Iterator[RenderableType]:
    yield ""
    if not recommendations:
        yield "No habit here is common enough to be worth changing."
        return
    first, *others = recommendations
    body = Group(Text(first.title, "bold"), *_reasons(first, rate))
    yield Panel(body, title="BIGGEST WIN", title_align="left", expand=False)
    for other in others:
        yield ""
        yield title(other.title)
        yield from map(indented, _reasons(other, rate))
    yield ""
    yield note("Savings are rules of thumb, valued at your mean turn. They overlap: do not add.")


def _reasons(advice: Recommendation, rate: ExchangeRate) -> Iterator[RenderableType]:
    yield advice.evidence
    yield from (indented(_quoted(quote)) for quote in advice.quotes if quote.text)
    yield f"→ {advice.action}"
    saved = [count(max(1, round(advice.turns_saved)), "turn")]
    if advice.tokens_saved is not None:
        saved.append(f"{tokens(advice.tokens_saved)} tokens")
    if advice.usd_saved is not None:
        saved.append(f"{amount(advice.usd_saved, rate)} of API value")
    yield note(f"Could save about {', '.join(saved)} and {duration(advice.hours_saved * 3600)}.")


def _quoted(quote: Quote) -> Text:
    times = f" ×{quote.times:,}" if quote.times > 1 else ""
    return Text.assemble((f'"{quote.text}"', "italic"), times)


def _figures(result: Prompts) -> Iterator[RenderableType]:
    def share(number: int) -> tuple[str, str]:
        return f"{number:,}", f"{number / result.prompts:.0%}"

    lengths = table("WORDS", ">PROMPTS", ">SHARE", "")
    for band in result.lengths:
        bar = "█" * round(BAR_CELLS * band.prompts / result.prompts)
        lengths.add_row(band.words, *share(band.prompts), Text(bar, "cyan"))
    kinds = table("KIND", ">PROMPTS", ">SHARE", "")
    vague = f"under {limits.VAGUE_UNDER_CHARS} characters, {limits.VAGUE_MOST_WORDS} words at most"
    question = f"under {limits.QUESTION_UNDER_CHARS} characters"
    kinds.add_row("Vague and short", *share(result.vague_short), note(vague))
    kinds.add_row("Acknowledgements", *share(result.acknowledgements), note("only yes, ok or go"))
    kinds.add_row("Short questions", *share(result.short_questions), note(question))
    yield from ("", lengths, "", kinds)
    if result.repeated:
        repeats = table(">TIMES", "REPEATED PROMPT")
        for quote in result.repeated:
            repeats.add_row(f"{quote.times:,}", quote.text or note("(transcript gone)"))
        yield from ("", repeats)
