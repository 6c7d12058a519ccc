from collections.abc import Iterator
from zoneinfo import ZoneInfo

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...settings.thresholds.commits import BASES, REASONS
from ..money import amount, rate_line
from ..plans.window_words import label
from ..usage import Usage
from ..views.parts import no_turns, note, note_if, span, table, title
from ..words import count, whole_percent
from .commits import Commit, CommitSpend

NEWEST = 15
SHORT_HASH, LONGEST_REPO = 7, 13
FIXES = {
    "unsafe_directory": "Run `git status` in that repository: git says how to trust it.",
    "git_missing": "Install git, and run this again.",
    "git_timeout": "A shorter --since gives git less to read.",
    "git_failed": "Run `git log` in that repository to see why it fails.",
    "unknown_author": "Set your address with `git config --global user.email`.",
}


def view(result: CommitSpend) -> Iterator[RenderableType]:
    yield title("Spend by commit", span(result.window, result.timezone))
    if result.session:
        yield f"Session {result.session}"
    if whose := result.plan_window:
        name = f"{label(whose.provider)}'s {whose.name.lower()} window"
        yield f"Only the turns that count against {name}."
    if not result.total.turns:
        yield from ("", no_turns(result.window))
        return
    yield _summary(result)
    yield ""
    if result.commits:
        yield from _commits(result)
        yield ""
    yield _parts(result)
    yield from (note(FIXES[row.reason]) for row in result.unplaced if row.reason in FIXES)
    if unpriced := result.total.unpriced_turns:
        yield note(f"+ leaves out {count(unpriced, 'turn')} with no known price.")
    yield from note_if(rate_line(result.currency))


def _summary(result: CommitSpend) -> str:
    summary, rate = result.summary, result.currency
    if not summary.commits:
        return "None of this work is on a commit."
    parts, share = [count(summary.commits, "commit")], summary.placed_percent or 0
    if summary.median_usd is not None:
        unpriced = sum(row.unpriced_turns for row in result.placed)
        parts.append(f"median {amount(summary.median_usd, rate, unpriced)}")
        parts.append(f"mean {amount(summary.mean_usd, rate, unpriced)}")
    measure = "API value" if summary.measured_by == "value" else "turns"
    return " · ".join([*parts, f"{whole_percent(share)} of {measure} placed"])


def _figures(row: Usage, result: CommitSpend) -> tuple[str, str]:
    return f"{row.turns:,}", amount(row.api_equivalent_usd, result.currency, row.unpriced_turns)


def _commits(result: CommitSpend) -> Iterator[RenderableType]:
    shown = result.commits[:NEWEST] if result.top is None else result.commits
    several = len({commit.repo for commit in shown}) > 1
    lines = table("WHEN", *["REPO"] * several, "COMMIT", ">TURNS", ">VALUE", ">WORK", "SUBJECT")
    lines.expand, lines.columns[-1].ratio = True, 1
    for column in lines.columns:
        column.no_wrap, column.overflow = True, "ellipsis"
    zone = ZoneInfo(result.timezone) if result.timezone else None
    for commit in shown:
        repo = Text(commit.repo.rpartition("/")[2])
        repo.truncate(LONGEST_REPO, overflow="ellipsis")
        when = f"{commit.time.astimezone(zone):%m-%d %H:%M}"
        cells = (_hash(commit), *_figures(commit, result), _work(commit), commit.subject)
        lines.add_row(when, *[repo] * several, *cells)
    if others := result.others:
        lines.add_row(
            f"({count(others.commits, 'other')})", *[""] * (1 + several), *_figures(others, result)
        )
    yield lines
    if older := len(result.commits) - len(shown):
        yield note(f"And {older:,} older. --top 0 lists them all, and --top 10 the dearest ten.")
    if any(map(_guessed, shown)):
        yield note("? got most of its turns by time alone: they may be of other work.")
    if not all(commit.reachable for commit in shown):
        yield note("* is on no branch now: it was squashed, reset, or deleted with its branch.")


def _work(commit: Commit) -> str:
    """From its first turn to the commit, in one unit so that the subject has room."""
    minutes = max(0, (commit.time - commit.first_turn_at).total_seconds()) / 60
    sizes = (("d", 1440), ("h", 60), ("m", 1))
    return next((f"{minutes / size:.0f}{unit}" for unit, size in sizes if minutes >= size), "<1m")


def _hash(commit: Commit) -> str:
    return commit.hash[:SHORT_HASH] + "*" * (not commit.reachable) + "?" * _guessed(commit)


def _guessed(commit: Commit) -> bool:
    return commit.guessed_turns * 2 > commit.turns


def _parts(result: CommitSpend) -> Table:
    lines = table("", "", ">TURNS", ">API VALUE")
    groups = {
        "Placed": [(BASES[row.basis], row) for row in result.placed],
        "Not placed": [(REASONS[row.reason], row) for row in result.unplaced],
    }
    for group, rows in groups.items():
        for number, (words, row) in enumerate(rows):
            lines.add_row("" if number else group, words, *_figures(row, result))
    lines.add_row("Total", "", *_figures(result.total, result), style="bold")
    return lines
