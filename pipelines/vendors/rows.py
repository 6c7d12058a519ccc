"""A source's figures as rows of `readings`."""

from dataclasses import replace
from datetime import datetime, timedelta

from ...settings import clock, spool
from ...settings.notes import digest
from ...settings.thresholds.windows import MAIN_SERIES, POLLED
from ..readers.rows import millis
from .definition import Source
from .outcome import TOKENS, Figure, Outcome
from .polls import Poll

REPEAT = timedelta(minutes=55)  # an unchanged reading is stored again, to date it
SAME_RESET_SECONDS = 600


def spool_news(source: Source, outcome: Outcome, entry: Poll) -> None:
    """A reading goes whole or not at all, as a window left out counts as dropped."""
    # An answer with no figure is stored too, or the one before it would stand as the last.
    figures = outcome.figures or ([] if source.buckets else [Figure("nothing")])
    hashes = {_hash(figure, outcome): figure for figure in figures}
    news = [figure for hashed, figure in hashes.items() if hashed not in entry.stored]
    wanted = [figure for figure in news if figure.kind == "bucket"]
    changed = len(news) > len(wanted) or len(hashes) < len(entry.stored)
    if changed or not entry.stored_at or abs(entry.asked_at - entry.stored_at) >= REPEAT:
        entry.stored_at = entry.asked_at
        wanted += [figure for figure in figures if figure.kind != "bucket"]
    spool_figures(source, replace(outcome, figures=wanted), entry.account)
    entry.stored = list(hashes)


def _hash(figure: Figure, outcome: Outcome) -> str:
    resets = figure.resets_at and round(figure.resets_at.timestamp() / SAME_RESET_SECONDS)
    return digest(replace(figure, resets_at=None), resets, outcome.plan, outcome.blocked)


def spool_figures(source: Source, outcome: Outcome, account: str) -> None:
    now = clock.now()
    for figure in outcome.figures:
        spool.append("readings", **_row(source, outcome, figure, account, now))


def _row(
    source: Source, outcome: Outcome, figure: Figure, account: str, now: datetime
) -> dict[str, object]:
    """A bucket is timed and named by its start, so that a later reading of it takes its place."""
    at = millis(figure.starts_at or now)
    series = figure.name or MAIN_SERIES.get(source.provider, source.provider)
    which = (figure.kind, series, figure.window_minutes, figure.unit, figure.model)
    spent = figure.amount if figure.kind == "spend" else None
    share = round(100 * spent / figure.limit, 6) if spent is not None and figure.limit else None
    dollars = figure.kind == "spend" and figure.unit == "USD"
    row = {
        "id": digest(source.tag, account, at, *which),
        "at": at,
        "polled_at": millis(now),
        "harness": POLLED,
        "source": source.tag,
        "account": account,
        "provider": source.provider,
        "kind": figure.kind,
        "series": series,
        "used_percent": figure.used_percent if share is None else share,
        "window_minutes": figure.window_minutes,
        "resets_at": figure.resets_at and millis(figure.resets_at),
        "plan": outcome.plan,
        "blocked": outcome.blocked,
        "amount_usd": figure.amount if dollars else None,
        "limit_usd": figure.limit if dollars else None,
        "amount_limit": figure.limit,
    } | {name: getattr(figure, name) for name in ("amount", "unit", "period", "model", *TOKENS)}
    return {name: value for name, value in row.items() if value is not None}
