"""The rate card, and the price of one turn."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from .model_ids import read_spelling

if TYPE_CHECKING:
    from .rate_snapshots import Stamp

RATES_FILE = Path(__file__).with_name("rates.csv")
ALIASES_FILE = Path(__file__).with_name("aliases.csv")
CACHE_PRICES = ("cache_read", "cache_write", "cache_write_1h")
TOKEN_PRICES = ("input", "output", *CACHE_PRICES)
PRICES = (*TOKEN_PRICES, "web_search", "region_factor")  # the last fields of a `Rate`
# What other lists call the makers on the card.
OTHER_MAKER_NAMES = {
    "google": "gemini",
    "x-ai": "xai",
    "z-ai": "zai",
    "dashscope": "alibaba",
    "moonshotai": "moonshot",
    "mistralai": "mistral",
}


class Rate(NamedTuple):
    """Prices in USD per million tokens. None is unknown.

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
    cache_read: float | None
    cache_write: float | None
    cache_write_1h: float | None  # the maker's long lifetime, which at OpenAI is 12 hours
    web_search: float | None  # per thousand searches
    region_factor: float  # on tokens, for a request that is kept in one region

    def scaled(self, before: "Rate", after: "Rate") -> "Rate":
        """This row with each token price changed as it changed between two other rows."""
        triples = zip(self[6:11], before[6:11], after[6:11], strict=True)
        return Rate._make((*self[:6], *(moved(*triple) for triple in triples), *self[11:]))


def moved(price: float | None, before: float | None, after: float | None) -> float | None:
    """The price that is to `after` as `price` is to `before`."""
    if price == before:
        return after
    return None if price is None or not before or after is None else tidy(price / before * after)


def tidy(price: float) -> float:
    """Without the noise of binary fractions, so that equal prices compare equal."""
    return float(f"{price:.9g}")


class Origin(NamedTuple):
    """Where rows that are not shipped came from."""

    source: str
    fetched_at: datetime


class Listing(NamedTuple):
    """Where the card files one spelling of a model."""

    maker: str
    model: str
    tier: str | None  # when the spelling names it
    regional: bool


class RateCard(Struct, frozen=True, dict=True):
    rates: tuple[Rate, ...]  # of two rows for the same turns, the later one counts
    aliases: Mapping[str, str]  # lower-case id to a model in `rates`
    origins: Mapping[tuple[str, str, date], Origin] = {}  # by `rate[1:4]`
    private: Mapping[str, tuple[str, ...]] = {}  # a model's own prices

    @cached_property
    def _by_model(self) -> dict[str, list[Rate]]:
        """Each model's rows, by tier, date, minute and size."""
        models: dict[str, list[Rate]] = {}
        for _, rate in sorted({rate[1:6]: rate for rate in self.rates}.items()):
            models.setdefault(rate.model, []).append(rate)
        return models

    @cached_property
    def _prefixes(self) -> list[str]:
        """The models that end in `*`, longest first. Only a rates file makes these."""
        return sorted((name for name in self._by_model if name.endswith("*")), key=len)[::-1]

    def listing(self, model: str | None) -> Listing | None:
        spelling = read_spelling(model or "")
        ids = spelling.ids
        for name in (*ids, *(each for each in self._prefixes if ids[1].startswith(each[:-1]))):
            if rates := self._by_model.get(self.aliases.get(name, name)):
                # An id that is on the card with its `-fast` names no tier.
                named = None if name.endswith("-fast") else spelling.tier
                return Listing(rates[0].maker, rates[0].model, named, spelling.regional)
        return None

    def models(self) -> dict[str, str]:
        """Each model's maker."""
        return {model: rates[0].maker for model, rates in self._by_model.items()}

    def history(self, model: str) -> list[Rate]:
        """All of a model's rows, in order."""
        return self._by_model.get(model, [])

    def in_force(self, model: str, day: date) -> dict[str, list[Rate]]:
        """A model's rows on one day, by tier, with the standard tier first."""
        begun = [rate for rate in self.history(model) if rate.since <= day]
        latest = {rate.tier: rate.since for rate in begun}
        return {
            tier: [rate for rate in begun if (rate.tier, rate.since) == (tier, latest[tier])]
            for tier in sorted(latest, key=lambda tier: tier != "standard")
        }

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
    time: datetime,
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
    rate = card.rate(model, time, tier, input_tokens + cache_read_tokens + cache_write_tokens)
    if listing is None or rate is None or (web_searches and rate.web_search is None):
        return None
    parts = (
        (input_tokens, rate.input),
        (output_tokens, rate.output),
        (cache_read_tokens, rate.cache_read),
        (cache_write_tokens - cache_write_1h_tokens, rate.cache_write),
        (cache_write_1h_tokens, rate.cache_write_1h),
    )
    if any(tokens and each is None for tokens, each in parts):
        return None
    millionths = sum(tokens * (each or 0) for tokens, each in parts)
    factor = rate.region_factor if region or listing.regional else 1
    return millionths * factor / 1e6 + web_searches * (rate.web_search or 0) / 1e3


def rate_card() -> RateCard:
    """The shipped card, under the snapshots, under the user's file. Kept until those change."""
    from .private_rates import private_content, private_path  # both modules import this one
    from .rate_snapshots import snapshot_stamps

    return _layered(snapshot_stamps(), private_path(), private_content())


@lru_cache(maxsize=1)
def _layered(stamps: "tuple[Stamp, ...]", path: Path, content: bytes) -> RateCard:
    from .private_rates import with_private_file
    from .rate_snapshots import read_snapshots, with_snapshots

    card = with_snapshots(read_snapshots(stamps))
    return with_private_file(card, path, content) if content else card


@cache
def shipped_card() -> RateCard:
    rates = tuple(map(_rate, _rows(RATES_FILE)))
    return RateCard(rates, {cells[0]: cells[1] for cells in _rows(ALIASES_FILE)})


def _rows(path: Path) -> Iterator[list[str]]:
    import csv

    return csv.reader(path.read_text("utf-8").splitlines()[1:])


def _rate(cells: list[str]) -> Rate:
    maker, model, tier, since, minute, tokens, *per_million, search, region = cells
    begins = date.fromisoformat(since) if since else date.min, int(minute), int(tokens)
    extras = float(search) if search else None, float(region)
    return Rate._make((maker, model, tier, *begins, *map(float, per_million), *extras))
