"""The rate card, and the price of one turn."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from .model_ids import read_spelling

RATES_FILE = Path(__file__).with_name("rates.csv")
ALIASES_FILE = Path(__file__).with_name("aliases.csv")


class Rate(NamedTuple):
    """List prices in USD per million tokens.

    The rows of one model, tier and date replace all earlier ones. Among them, one starts at minute
    0, and each starting minute has a row from 0 tokens.
    """

    maker: str
    model: str
    tier: str
    since: date  # UTC; date.min for a model's first known rates
    from_minute: int  # of the UTC day
    from_tokens: int  # the smallest prompt, cache included, that is billed at this rate
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float  # the maker's long lifetime, which at OpenAI is 12 hours
    web_search: float | None  # per thousand searches
    region_factor: float  # on tokens, for a request that is kept in one region


class Listing(NamedTuple):
    """Where the card files one spelling of a model."""

    maker: str
    model: str
    tier: str | None  # when the spelling names it
    regional: bool


@dataclass(frozen=True)
class RateCard:
    rates: tuple[Rate, ...]  # of two rows for the same turns, the later one counts
    aliases: Mapping[str, str]  # lower-case id to a model in `rates`

    @cached_property
    def _by_model(self) -> dict[str, list[Rate]]:
        """Each model's rows, by tier, date, minute and size."""
        models: dict[str, list[Rate]] = {}
        for _, rate in sorted({rate[1:6]: rate for rate in self.rates}.items()):
            models.setdefault(rate.model, []).append(rate)
        return models

    def listing(self, model: str | None) -> Listing | None:
        spelling = read_spelling(model or "")
        for name in spelling.ids:
            if rates := self._by_model.get(self.aliases.get(name, name)):
                return Listing(rates[0].maker, rates[0].model, spelling.tier, spelling.regional)
        return None

    def rows(self, listing: Listing, tier: str) -> list[Rate]:
        """A model's rows at one tier, in order. A tier in the spelling outranks the turn's."""
        return [
            rate for rate in self._by_model[listing.model] if rate.tier == (listing.tier or tier)
        ]

    def rate(
        self, model: str | None, at: datetime, tier: str = "standard", prompt_tokens: int = 0
    ) -> Rate | None:
        """The row in force for a request, or None when the card has none."""
        listing = self.listing(model)
        if listing is None:
            return None
        at = at.astimezone(UTC)
        begun = [
            rate
            for rate in self.rows(listing, tier)
            if rate.since <= at.date()
            and rate.from_minute <= at.hour * 60 + at.minute
            and rate.from_tokens <= prompt_tokens
        ]
        return begun[-1] if begun else None


def price(
    card: RateCard,
    model: str | None,
    at: datetime,
    *,
    input_tokens: int = 0,
    output_tokens: int = 0,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
    cache_write_1h_tokens: int = 0,
    web_searches: int = 0,
    tier: str = "standard",
    region: str | None = None,
) -> float | None:
    """What one turn would cost on an API key, in USD. None when any part of it has no rate."""
    listing = card.listing(model)
    rate = card.rate(model, at, tier, input_tokens + cache_read_tokens + cache_write_tokens)
    if listing is None or rate is None or (web_searches and rate.web_search is None):
        return None
    millionths = (
        input_tokens * rate.input
        + output_tokens * rate.output
        + cache_read_tokens * rate.cache_read
        + (cache_write_tokens - cache_write_1h_tokens) * rate.cache_write
        + cache_write_1h_tokens * rate.cache_write_1h
    )
    factor = rate.region_factor if region or listing.regional else 1
    return millionths * factor / 1e6 + web_searches * (rate.web_search or 0) / 1e3


@cache
def rate_card() -> RateCard:
    """The card that ships with the package."""
    rates = tuple(map(_rate, _rows(RATES_FILE)))
    return RateCard(rates, {cells[0]: cells[1] for cells in _rows(ALIASES_FILE)})


def _rows(path: Path) -> Iterator[list[str]]:
    return csv.reader(path.read_text("utf-8").splitlines()[1:])


def _rate(cells: list[str]) -> Rate:
    maker, model, tier, since, minute, tokens, *per_million, search, region = cells
    begins = date.fromisoformat(since) if since else date.min, int(minute), int(tokens)
    extras = float(search) if search else None, float(region)
    return Rate._make((maker, model, tier, *begins, *map(float, per_million), *extras))
