"""What the public price lists say about makers' own text models."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ...settings.model_ids import read_spelling
from ...settings.private_rates import maker_id
from ...settings.rates import tidy

MAKERS = "anthropic openai gemini xai deepseek moonshot zai minimax meta alibaba mistral"
# These makers also host others' models.
OWN_IDS = {"alibaba": "^q[wv]", "mistral": "[sx]tral"}
NOT_TEXT = r"audio|tts|asr|image|realtime|live|omni|embed|ocr|search|robotics|^voxtral|^ft:"

Stated = dict[str, float]  # by the field of `Rate`; only what the source gives
Sizes = dict[int, Stated]  # by `from_tokens`


class Quote(NamedTuple):
    maker: str
    model: str
    tiers: dict[str, Sizes]  # empty when the source gives no usable price
    extras: Stated  # the search fee and the region factor


def _quote(provider: str, name: str, read: Callable[[], tuple[Any, Stated]]) -> Iterator[Quote]:
    """Nothing for a reseller or a plan. A price of 0 counts as not given."""
    maker, spelling = maker_id(provider), read_spelling(name)
    model = spelling.ids[1]
    if spelling.tier or spelling.regional or not _is_own_text_model(maker, model):
        return
    tiers: dict[str, Sizes] = {}
    listed, extras = {}, {}
    with suppress(msgspec.ValidationError):  # one odd row does not spoil the rest
        listed, extras = read()
    for tier, sizes in listed.items():
        rows = {size: _given(prices) for size, prices in sorted(sizes.items())}
        whole = {size: row for size, row in rows.items() if row.keys() >= {"input", "output"}}
        if 0 in whole:
            tiers[tier] = whole
    yield Quote(maker, model, tiers if "standard" in tiers else {}, _given(extras))


def _is_own_text_model(maker: str, model: str) -> bool:
    own = maker in MAKERS.split() and re.search(OWN_IDS.get(maker, ""), model)
    return bool(own and re.fullmatch(r"[\w.:-]{1,99}", model) and not re.search(NOT_TEXT, model))


def _given(prices: Mapping[str, float | None]) -> Stated:
    return {name: tidy(price) for name, price in prices.items() if price}


def _objects(data: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, dict):
            yield name, value


# LiteLLM: one flat object a model, in USD per token, with suffixes for size and tier.

_KEY = re.compile(r"(.+?)(?:_above_(\d{1,5})k_tokens)?(?:_(priority|flex|batches|ultrafast))?")
_TIERS = {None: "standard", "priority": "fast", "batches": "batch"}
_FIELDS = {
    "input_cost_per_token": "input",
    "output_cost_per_token": "output",
    "cache_read_input_token_cost": "cache_read",
    "cache_creation_input_token_cost": "cache_write",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h",
    "cache_creation_input_token_cost_above_12hr": "cache_write_1h",
}


class _Band(Struct):
    range: tuple[Annotated[float, Meta(ge=0, le=1e9)], float]


class _Scheduled(Struct):
    effective_at: Annotated[datetime, Meta(tz=True)]


class _Factors(Struct):
    fast: float | None = None
    us: float | None = None


class _LitellmRow(Struct):
    tiered_pricing: list[dict[str, Any]] = []
    scheduled_pricing: list[dict[str, Any]] = []
    search_context_cost_per_query: dict[str, float] = {}
    provider_specific_entry: _Factors = msgspec.field(default_factory=_Factors)
    regional_processing_uplift_multiplier_us: float | None = None


def litellm_quotes(data: Any, now: datetime) -> Iterator[Quote]:
    for name, row in _objects(data):
        if row.get("mode") in ("chat", "responses"):
            provider = str(row.get("litellm_provider"))
            yield from _quote(
                provider, name.removeprefix(f"{provider}/"), lambda row=row: _litellm(row, now)
            )


def _litellm(row: dict[str, Any], now: datetime) -> tuple[Any, Any]:
    nested = msgspec.convert(row, _LitellmRow)
    dated = [(msgspec.convert(s, _Scheduled).effective_at, s) for s in nested.scheduled_pricing]
    begun = [prices for at, prices in sorted(dated, key=lambda pair: pair[0]) if at <= now]
    bands = [(int(msgspec.convert(b, _Band).range[0]), b) for b in nested.tiered_pricing]
    tiers: dict[str, Sizes] = {}
    for floor, prices in (*bands, *((0, each) for each in (row, *begun))):
        for key, value in prices.items():
            if (parts := _KEY.fullmatch(key)) and parts[1] in _FIELDS and value is not None:
                over = int(parts[2]) * 1000 if parts[2] else floor
                sizes = tiers.setdefault(_TIERS.get(parts[3], parts[3]), {})
                stated = sizes.setdefault(over and over + 1, {})
                stated[_FIELDS[parts[1]]] = msgspec.convert(value, float) * 1e6
    factors = nested.provider_specific_entry
    if factors.fast and "fast" not in tiers:
        tiers["fast"] = {
            size: {name: price * factors.fast for name, price in stated.items()}
            for size, stated in tiers.get("standard", {}).items()
        }
    fee = nested.search_context_cost_per_query.get("search_context_size_medium", 0)
    region = factors.us or nested.regional_processing_uplift_multiplier_us
    return tiers, {"web_search": fee * 1000, "region_factor": region}


# models.dev: providers that hold models, in USD per million.


class _Threshold(Struct):
    size: Annotated[int, Meta(ge=0, le=10**9)]


class _Cost(Struct):
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    tier: _Threshold | None = None
    tiers: list["_Cost"] = []  # `context_over_200k` repeats one of these, with a wrong size

    def sizes(self) -> dict[int, dict[str, float | None]]:
        rows = {0: self} | {each.tier.size + 1: each for each in self.tiers if each.tier}
        names = self.__struct_fields__[:4]
        return {size: {name: getattr(row, name) for name in names} for size, row in rows.items()}


class _Mode(Struct):
    cost: _Cost | None = None


class _Experimental(Struct):
    modes: dict[str, _Mode] = {}


class _ModelsDevRow(Struct):
    cost: _Cost | None = None
    experimental: _Experimental | None = None


def models_dev_quotes(data: Any, now: datetime) -> Iterator[Quote]:
    for provider, listed in _objects(data):
        for name, row in _objects(listed.get("models")):
            yield from _quote(provider, name, lambda row=row: _models_dev(row))


def _models_dev(row: dict[str, Any]) -> tuple[Any, Stated]:
    model = msgspec.convert(row, _ModelsDevRow)
    fast = model.experimental.modes.get("fast") if model.experimental else None
    costs = {"standard": model.cost, "fast": fast.cost if fast else None}
    return {tier: cost.sizes() for tier, cost in costs.items() if cost}, {}
