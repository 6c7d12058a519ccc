"""Write the shipped rate card: `python -m tokenops.pipelines.prices.generate`."""

import tomllib
from collections.abc import Iterable, Iterator
from datetime import date
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any

from ...settings.model_ids import read_spelling
from ...settings.rates import ALIASES_FILE, RATES_FILE, Rate, RateCard
from .source import Prices, Schedule, Start, filled, schedules, spellings

OVERLAY = Path(__file__).with_name("overlay.toml")
Overlay = dict[str, Any]


def generated_files() -> dict[Path, str]:
    card = generated_card(tomllib.loads(OVERLAY.read_text("utf-8")))
    return {
        RATES_FILE: _csv([Rate._fields, *card.rates]),
        ALIASES_FILE: _csv([("alias", "model"), *sorted(card.aliases.items())]),
    }


def generated_card(overlay: Overlay) -> RateCard:
    rates: list[Rate] = []
    named: dict[str, str] = {}
    for maker, name, model in _taken(overlay):
        tiers = schedules(model, _matching(overlay["peak_hours_since"], name))
        twins = [twin for twin, like in overlay["same_rates"].items() if like == name]
        for each in (name, *twins):
            rates += _rates(maker, each, tiers, overlay)
        for spelling in spellings(model.match):
            if not _among(overlay["leave"]["prefixes"], spelling):
                named[spelling] = name
    for maker, models in overlay["models"].items():
        for name, rows in models.items():
            listed = {Start(date.min, 0, size): Prices(filled(row), None) for size, *row in rows}
            rates += _rates(maker, name, {"standard": listed}, overlay)
    ordered = tuple(sorted(rates, key=lambda rate: rate[:6]))
    return RateCard(ordered, _aliases(named | overlay["aliases"], ordered))


def _taken(overlay: Overlay) -> Iterator[tuple[str, str, Any]]:
    from genai_prices.data import providers

    for provider in providers:
        take = overlay["take"].get(provider.id, {"models": []})
        for model in provider.models:
            name = model.id.lower()
            if _among(take["models"], name) and not _among(overlay["leave"]["models"], name):
                yield take.get("maker", provider.id), name, model


def _rates(maker: str, model: str, tiers: dict[str, Schedule], overlay: Overlay) -> Iterator[Rate]:
    added = {
        tier: {start: prices.times([factor] * 5) for start, prices in tiers["standard"].items()}
        for tier, factors in overlay["tiers"].items()
        if (factor := _matching(factors, model))
    }
    long_write = _matching(overlay["long_writes"], model)
    region = _matching(overlay["regions"], model) or 1
    for tier, schedule in (added | tiers).items():
        for start, prices in _changes(schedule):
            values = *prices.per_million, prices.web_search, region
            rate = Rate._make((maker, model, tier, *start, *values))
            yield rate._replace(cache_write_1h=rate.input * long_write) if long_write else rate


def _changes(schedule: Schedule) -> list[tuple[Start, Prices]]:
    """The schedule without the dates, minutes and sizes at which nothing changes."""
    rows = [(start, _rounded(prices)) for start, prices in schedule.items()]
    for depth in (3, 2, 1):
        kept: list[tuple[Start, Prices]] = []
        previous = None
        for prefix, group in groupby(rows, key=lambda row, depth=depth: row[0][:depth]):
            block = list(group)
            content = prefix[:-1], [(start[depth:], prices) for start, prices in block]
            if content != previous:
                kept += block
            previous = content
        rows = kept
    return rows


def _rounded(prices: Prices) -> Prices:
    return prices._replace(per_million=tuple(round(rate, 9) for rate in prices.per_million))


def _aliases(named: dict[str, str], rates: tuple[Rate, ...]) -> dict[str, str]:
    """The names that normalising alone does not bring to their model."""
    card = RateCard(rates, {})
    return {
        read_spelling(name).ids[-1]: model
        for name, model in named.items()
        if card.listing(name) is None
    }


def _among(globs: list[str], model: str) -> bool:
    return any(fnmatchcase(model, glob) for glob in globs)


def _matching(values: dict[str, Any], model: str) -> Any:
    return next((value for glob, value in values.items() if fnmatchcase(model, glob)), None)


def _csv(rows: Iterable[tuple[object, ...]]) -> str:
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def _cell(value: object) -> str:
    if value is None or value == date.min:
        return ""
    return f"{value:.9g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, "utf-8", newline="\n")
