"""A model's rows after a quote. What the quote leaves out keeps its ratio to what it gives."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby

from ...settings.rates import CACHE_PRICES, TOKEN_PRICES, Rate, moved
from .quotes import Quote, Sizes, Stated

Tiers = dict[str, list[Rate]]


def revised(old: Tiers, quote: Quote) -> Tiers:
    """`old` is the rows in force, and empty for a model that is new."""
    old = old or {"standard": [_ratios(quote)]}
    before = _dearest(old["standard"])
    stated = _snapped(quote.tiers["standard"], before)
    # A source may lack some of the thresholds. One that names another has moved them.
    sizes = _sizes(before) if stated.keys() <= _sizes(before) else set(stated)
    after = _restated(lambda size: _at(before, size), sizes, stated)
    tiers: Tiers = {}
    for tier in old | quote.tiers:
        rows = old.get(tier, old["standard"])
        peak, listed = _dearest(rows), _snapped(quote.tiers.get(tier, {}), before)

        def following(size: int, peak: list[Rate] = peak) -> Rate:
            return _at(peak, size).scaled(_at(before, size), _at(after, size))

        starts = sizes | listed.keys() | (_sizes(peak) - _sizes(before))
        new = _restated(following, starts, listed)
        tiers[tier] = [
            rate._replace(tier=tier, **quote.extras)
            for hours in _by_minute(rows)
            for rate in _distinct(
                [_at(hours, row.from_tokens).scaled(_at(peak, row.from_tokens), row) for row in new]
            )
        ]
    return tiers


def known_as(history: Sequence[Rate], current: list[Rate], stated: Sizes) -> Rate | None:
    """A row for another date or hour that the quote repeats, where it differs from today's."""
    peak = _dearest(current)
    blocks = [list(rows) for _, rows in groupby(history, key=lambda rate: rate[3:5])]
    for prices in (TOKEN_PRICES[:2], TOKEN_PRICES):
        if not _agrees(peak, stated, prices):
            return next((b[0] for b in blocks[::-1] if _agrees(b, stated, prices)), None)
    return None


def _agrees(rows: list[Rate], stated: Sizes, prices: Sequence[str]) -> bool:
    return all(
        getattr(_at(rows, size), name) == row[name]
        for size, row in stated.items()
        for name in row.keys() & prices
    )


def _ratios(quote: Quote) -> Rate:
    """A cache write with no listed price is plain input, except Claude's. A read is unknown."""
    writes = (1.25, 2) if quote.maker == "anthropic" else (1, 1)
    return Rate(quote.maker, quote.model, "standard", date.min, 0, 0, 1, 1, None, *writes, None, 1)


def _restated(guess: Callable[[int], Rate], sizes: set[int], stated: Sizes) -> list[Rate]:
    base = _with(guess(0), stated.get(0, {}))
    return [_with(guess(s).scaled(guess(0), base), stated.get(s, {})) for s in sorted(sizes)]


def _with(rate: Rate, stated: Stated) -> Rate:
    uncached = stated.get("input", rate.input)
    cache = {name: moved(getattr(rate, name), rate.input, uncached) for name in CACHE_PRICES}
    if rate.cache_write_1h == rate.cache_write and "cache_write" in stated:
        cache["cache_write_1h"] = stated["cache_write"]
    return rate._replace(**cache | stated)


def _snapped(stated: Sizes, rows: list[Rate]) -> Sizes:
    """Some thresholds are "from" and the sources write them all as "over"."""
    return {size - (size - 1 in _sizes(rows) - {0}): row for size, row in stated.items()}


def _by_minute(rows: list[Rate]) -> Iterator[list[Rate]]:
    return (list(block) for _, block in groupby(rows, key=lambda rate: rate.from_minute))


def _dearest(rows: list[Rate]) -> list[Rate]:
    """Where the hour matters, a source lists the peak price."""
    return max(_by_minute(rows), key=lambda block: block[0].input)


def _sizes(rows: list[Rate]) -> set[int]:
    return {rate.from_tokens for rate in rows}


def _at(rows: list[Rate], size: int) -> Rate:
    return [rate for rate in rows if rate.from_tokens <= size][-1]._replace(from_tokens=size)


def _distinct(rows: list[Rate]) -> Iterator[Rate]:
    return (next(same) for _, same in groupby(rows, key=lambda rate: rate[6:]))
