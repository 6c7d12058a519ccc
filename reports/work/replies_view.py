from collections.abc import Iterator

from rich.console import RenderableType

from ...settings.thresholds import story as limits
from ..views.parts import note, table
from ..words import count, or_dash, tokens
from .replies import Replies, Style, Total
from .wording_parts import heading, nothing_found

VERDICTS = {True: "likely", False: "no", None: "-"}


def view(result: Replies) -> Iterator[RenderableType]:
    total = result.total
    yield heading("Agent replies", result)
    if total.replies:
        yield f"{count(total.replies, 'reply', 'replies')} in {count(total.sessions, 'session')}"
    elif not total.gone_sessions:
        yield ""
        yield nothing_found(result, "replies")
    if total.gone_sessions:
        gone = count(total.gone_sessions, "session")
        yield note(f"Left out {gone}: the transcript is gone, or on another machine.")
    if not total.replies:
        return
    figures = (">REPLIES", ">WORDS", ">ARTICLES", ">FILLER", ">LETTERS", ">CODE")
    rows = table("SESSION", *figures, "CAVEMAN")
    for each in result.sessions:
        rows.add_row(each.session_id[:13], *_cells(each), VERDICTS[each.caveman_likely])
    if total.sessions > 1:
        rows.add_row("All", *_cells(total), style="bold")
    yield from ("", rows)
    if more := total.sessions - len(result.sessions):
        yield note(f"And {count(more, 'session')} with fewer words (all: --limit 0).")
    yield note("Articles and filler are shares of words; letters is the mean word's length.")
    if any(each.caveman_likely is None for each in result.sessions):
        yield note(f"- is not judged: under {limits.TERSE_FEWEST_REPLIES} replies, or not English.")
    if total.judged_sessions:
        yield from ("", _verdict(total))


def _cells(style: Style) -> list[str]:
    shown = (
        (style.article_pct, "{:.1f}%"),
        (style.filler_pct, "{:.1f}%"),
        (style.mean_word_letters, "{:.1f}"),
        (style.code_pct, "{:.0f}%"),
    )
    figures = (or_dash(value, form) for value, form in shown)
    return [f"{style.replies:,}", f"{style.words:,}", *figures]


def _verdict(total: Total) -> str:
    if not total.caveman_sessions:
        return "No session drops articles and filler as a terse (caveman) output style does."
    return (
        f"{count(total.caveman_sessions, 'session')} dropped articles and filler as a terse "
        f"(caveman) output style does. If that cut the prose by {limits.TERSE_SAVES:.0%}, it saved "
        f"about {tokens(total.estimated_tokens_saved)} output tokens: an estimate, not a measure."
    )
