"""The rates in force, and where each came from."""

from dataclasses import dataclass
from datetime import date, datetime
from fnmatch import fnmatchcase

from ...settings.errors import UsageError
from ...settings.private_rates import card_id, maker_id, private_path
from ...settings.rates import PRICES, Rate, RateCard, rate_card, shipped_card
from .options import PricingShowOptions
from .rows import Place, by_maker, place, selected


@dataclass(frozen=True, slots=True)
class RateRow(Place):
    input: float
    output: float
    cache_read: float | None
    cache_write: float | None
    cache_write_1h: float | None
    web_search: float | None
    region_factor: float
    since: date | None  # None for a model's first known rates
    source: str
    fetched_at: datetime | None
    private: list[str]  # the prices that the user's file gives


@dataclass(frozen=True, slots=True)
class Provenance:
    fetched_at: datetime
    source: str
    url: str
    sha256: str


@dataclass(frozen=True, slots=True)
class Rates:
    snapshot: str
    day: date
    rates: list[RateRow]
    aliases: dict[str, str]  # other ids of the models shown
    fetches: list[Provenance]
    private_file: str | None  # when it changes anything


def build(options: PricingShowOptions) -> Rates:
    card, day, snapshots = selected("--snapshot", options.snapshot)
    if options.snapshot.strip().lower() == "latest":
        card = rate_card()
    models = _models(card, options)
    tiers = [rows for model in models for rows in card.in_force(model, day).values()]
    own = bool(card.private) or card.aliases != shipped_card().aliases
    return Rates(
        options.snapshot,
        day,
        [_row(card, rate) for rows in tiers for rate in rows],
        {alias: model for alias, model in sorted(card.aliases.items()) if model in models},
        [Provenance(s.fetched_at, f.source, f.url, f.sha256) for s in snapshots for f in s.fetches],
        str(private_path()) if own else None,
    )


def _models(card: RateCard, options: PricingShowOptions) -> list[str]:
    makers = card.models()
    models = [model for model in by_maker(card) if model not in card.aliases]
    if options.provider is not None:
        models = [model for model in models if makers[model] == maker_id(options.provider)]
        if not models:
            known = ", ".join(sorted(set(makers.values())))
            raise UsageError(f"--provider is {options.provider!r}. Give one of: {known}.")
    if options.model is None:
        return models
    pattern = card_id(options.model)
    listing = None if "*" in pattern else card.listing(options.model)
    if listing and options.provider is None:
        return [listing.model]
    models = [m for m in models if (m == listing.model if listing else fnmatchcase(m, pattern))]
    if not models:
        raise UsageError(
            f"No rate matches {options.model!r}. Try a pattern such as 'claude-*', or add the "
            "model with `tokenops pricing refresh`, `pricing set` or `pricing alias`."
        )
    return models


def _row(card: RateCard, rate: Rate) -> RateRow:
    source, fetched_at = card.origins.get(rate[1:4], ("shipped", None))
    private = list(card.private.get(rate.model, ()))
    return RateRow(
        *place(rate),
        **{price: getattr(rate, price) for price in PRICES},
        since=None if rate.since == date.min else rate.since,
        source="private" if private else source,
        fetched_at=fetched_at,
        private=private,
    )
