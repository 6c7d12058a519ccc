"""From a source's answers to figures, by its mappings."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from .definition import Amount, Bucket, Mapping, Source, Window
from .expressions import Values, each_of, evaluate, fill
from .functions import num, seconds, time
from .outcome import TOKENS, Figure, Kind

MOST_PERCENT = 1000  # overage passes 100, but this much is some other number
MOST_MINUTES = 10 * 365 * 1440
MOST_TOKENS = 10**15


def figures_of(source: Source, values: Values) -> list[Figure]:
    kinds: list[tuple[Sequence[Mapping], Callable[[Any, Values], Figure | None]]] = [
        (source.windows, _window),
        (source.balances, partial(_amount, "balance")),
        (source.spends, partial(_amount, "spend")),
        (source.counts, partial(_amount, "count")),
        (source.buckets, _bucket),
    ]
    figures = (
        make(mapping, seen)
        for mappings, make in kinds
        for mapping in mappings
        for seen in each_of(mapping.each, mapping.when, values)
    )
    first: dict[object, Figure] = {}
    for each in filter(None, figures):
        key = (each.kind, each.name, each.window_minutes, each.unit, each.starts_at, each.model)
        first.setdefault(key, each)
    return list(first.values())


def words(value: object) -> str:
    """A vendor's text, fit to store and to print."""
    return "".join(filter(str.isprintable, value[:80])).strip() if isinstance(value, str) else ""


def _window(mapping: Window, values: Values) -> Figure | None:
    used = num(evaluate(mapping.used, values))
    if used is None or abs(used) >= MOST_PERCENT:
        return None
    starts, resets = _time(mapping.starts, values), _time(mapping.resets, values)
    return Figure(
        "window",
        words(fill(mapping.name, values)),
        used_percent=round(min(100.0, max(0.0, used)), 6),
        window_minutes=_between(starts, resets) or _minutes(seconds(fill(mapping.length, values))),
        resets_at=resets,
    )


def _amount(kind: Kind, mapping: Amount, values: Values) -> Figure | None:
    amount, unit = num(evaluate(mapping.amount, values)), words(fill(mapping.unit, values))
    if amount is None or not unit or (amount < 0 and kind != "balance"):
        return None
    limit = num(evaluate(mapping.limit, values))
    return Figure(
        kind,
        words(fill(mapping.name, values)),
        resets_at=_time(mapping.resets, values),
        amount=round(amount, 9) + 0.0,  # never -0.0
        limit=limit if limit and limit > 0 else None,
        unit=unit.upper() if len(unit) == 3 else unit,
        period=words(fill(mapping.period, values)) or None,
    )


def _bucket(mapping: Bucket, values: Values) -> Figure | None:
    starts = _time(mapping.starts, values)
    counts = {name: num(evaluate(getattr(mapping, name), values)) for name in TOKENS}
    tokens: dict[str, Any] = {
        name: int(n) for name, n in counts.items() if n is not None and 0 <= n < MOST_TOKENS
    }
    if starts is None or not tokens:
        return None
    return Figure(
        "bucket",
        words(fill(mapping.name, values)),
        window_minutes=_between(starts, _time(mapping.ends, values)),
        starts_at=starts,
        model=words(evaluate(mapping.model, values)) or None,
        **tokens,
    )


def _time(expression: str, values: Values) -> datetime | None:
    at = time(evaluate(expression, values))
    return datetime.fromtimestamp(int(at), UTC) if at else None


def _between(starts: datetime | None, ends: datetime | None) -> int | None:
    return _minutes((ends - starts).total_seconds()) if starts and ends else None


def _minutes(length: float | None) -> int | None:
    return round(length / 60) if length and 1 <= length / 60 <= MOST_MINUTES else None
