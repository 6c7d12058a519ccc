"""A genai-prices model as flat rows, found by asking it for its prices wherever they may change."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

KEYS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
TIERS = {"priority": "fast", "default": "standard"}


class Start(NamedTuple):
    since: date
    from_minute: int
    from_tokens: int


class Prices(NamedTuple):
    per_million: tuple[float, ...]  # in the order of KEYS
    web_search: float | None

    def times(self, factors: list[float]) -> "Prices":
        scaled = (rate * factor for rate, factor in zip(self.per_million, factors, strict=True))
        return self._replace(per_million=tuple(scaled))


Schedule = dict[Start, Prices]


def filled(listed: list[float | None]) -> tuple[float, ...]:
    """All five rates. Cache with no rate of its own is plain input; a long write, a plain write."""
    uncached, output, read, write, long_write = [*listed, None, None, None][:5]
    if not uncached or not output:
        raise ValueError("A model with no input or output rate is not priced by the token.")
    return uncached, output, read or uncached, write or uncached, long_write or write or uncached


def schedules(model: Any, peak_hours_since: date | None) -> dict[str, Schedule]:
    """The model's prices for each tier."""
    variants: dict[str, list[Any]] = {}
    for variant in model.price_variants or ():
        (name,) = variant.when.values()
        variants.setdefault(TIERS.get(name) or name, []).append(variant)
    starts = list(_starts(model, peak_hours_since))
    variants.pop("standard", None)
    return {"standard": {start: _prices(model, start) for start in starts}} | {
        tier: {start: _tier_prices(model, start, listed) for start in starts}
        for tier, listed in variants.items()
    }


def spellings(clause: Any) -> Iterator[str]:
    """The ids that a match rule names outright. What else a prefix would accept is left out."""
    for part in getattr(clause, "or_", None) or getattr(clause, "and_", ()):
        yield from spellings(part)
    if name := getattr(clause, "equals", None) or getattr(clause, "starts_with", None):
        yield name.lower()


def _starts(model: Any, peak_hours_since: date | None) -> Iterator[Start]:
    dated = model.prices if isinstance(model.prices, list) else []
    entries = [*dated, *(model.price_variants or ())]
    values = [
        v for entry in [model, *entries] for v in getattr(entry.prices, "__dict__", {}).values()
    ]
    sizes = {tier.start + 1 for value in values for tier in getattr(value, "tiers", ())}
    bounds = [b for entry in entries if entry.constraint for b in vars(entry.constraint).values()]
    days = {bound for bound in bounds if isinstance(bound, date)}
    minutes = {bound.hour * 60 + bound.minute for bound in bounds if isinstance(bound, time)}
    for day in sorted({date.min, *days}):
        flat = peak_hours_since is not None and day < peak_hours_since
        for minute in [0] if flat else sorted({0, *minutes}):
            yield from (Start(day, minute, size) for size in sorted({0, *sizes}))


def _tier_prices(model: Any, start: Start, variants: list[Any]) -> Prices:
    """A tier's first date is when the source checked it, so its ratio holds for earlier days."""
    first = min(each.constraint.start_date if each.constraint else date.min for each in variants)
    if start.since >= first:
        return _prices(model, start, variants[0].when)
    checked = start._replace(since=first)
    tier, standard = _prices(model, checked, variants[0].when), _prices(model, checked)
    ratios = [a / b for a, b in zip(tier.per_million, standard.per_million, strict=True)]
    return _prices(model, start).times(ratios)


def _prices(model: Any, start: Start, context: dict[str, str] | None = None) -> Prices:
    day = max(start.since, date(2000, 1, 1))
    listed = model.get_prices(
        datetime.combine(day, time(*divmod(start.from_minute, 60)), UTC), context
    )
    rates = [_at_size(getattr(listed, key), start.from_tokens) for key in KEYS]
    return Prices(filled(rates), _at_size(listed.web_searches_kcount, start.from_tokens))


def _at_size(value: Any, tokens: int) -> float | None:
    if hasattr(value, "tiers"):
        value = [value.base, *(tier.price for tier in value.tiers if tokens > tier.start)][-1]
    return None if value is None else float(value)
