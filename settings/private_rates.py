"""The user's own rates and aliases, laid over the list prices of every date."""

import os
import re
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from .config import config_path, load_config
from .errors import TokenOpsError
from .model_ids import read_spelling
from .paths import tilde
from .rates import OTHER_MAKER_NAMES, Rate, RateCard, shipped_card
from .values import Currency

Price = Annotated[float, Meta(ge=0)]
Given = dict[str, float]  # by the field of `Rate`
# Where the card has no separate price for the first, it is billed as the second.
BILLED_AS = {"cache_read": "input", "cache_write": "input", "cache_write_1h": "cache_write"}


class OwnRate(Struct, frozen=True, forbid_unknown_fields=True):
    input: Price | None = field(default=None, name="input_per_million")
    output: Price | None = field(default=None, name="output_per_million")
    cache_read: Price | None = field(default=None, name="cached_input_per_million")
    cache_write: Price | None = field(default=None, name="cache_write_per_million")
    cache_write_1h: Price | None = field(default=None, name="cache_write_1h_per_million")
    web_search: Price | None = field(default=None, name="web_search_per_thousand")


class RatesFile(Struct, frozen=True, forbid_unknown_fields=True):
    currency: Currency = Currency("USD")
    rates: dict[str, dict[str, OwnRate]] = {}
    aliases: dict[str, str] = {}


class RatesFault(Exception):
    """An entry that cannot be applied to the card, and the fix."""


class _Entry(NamedTuple):
    key: str  # as the file spells it
    maker: str
    name: str  # a whole id, or a prefix and `*`
    given: Given

    def covers(self, name: str, maker: str) -> bool:
        if not self.name.endswith("*"):
            return name == self.name
        return name.startswith(self.name[:-1]) and maker == self.maker


def private_path() -> Path:
    return load_config().pricing.path or config_path().with_name("pricing.yaml")


def private_content() -> bytes:
    path = private_path()
    if os.path.lexists(path):
        from .yaml.files import file_bytes

        return file_bytes(path)
    if load_config().pricing.path:
        raise TokenOpsError(
            f"{tilde(path)} does not exist. Correct pricing.path, "
            "or create the file with `tokenops pricing set`."
        )
    return b""


def card_id(spelling: str) -> str:
    """The id under which the card files what a user wrote."""
    read = read_spelling(spelling)
    written, name, _ = read.ids
    return written if read.tier else name


def maker_id(provider: str) -> str:
    return OTHER_MAKER_NAMES.get(name := provider.strip().lower(), name)


def with_private_file(card: RateCard, path: Path, content: bytes) -> RateCard:
    from .yaml.files import decode_yaml

    try:
        return with_private(card, decode_yaml(content, path, RatesFile).value)
    except RatesFault as fault:
        raise TokenOpsError(f"{tilde(path)}: {fault}") from None


def with_private(card: RateCard, file: RatesFile) -> RateCard:
    if file.currency != "USD":
        raise RatesFault(
            f"currency is {file.currency}, but rates must be in USD. Convert them and write "
            "`currency: USD`. To show money in another currency, set money.currency in the config."
        )
    entries = _entries(file)
    own = {name: (rows, given) for name, rows, given in _own_models(card, entries)}
    kept = (rate for rate in card.rates if rate.model not in own)
    priced = RateCard(
        (*kept, *(rate for rows, given in own.values() for rate in _overridden(rows, given))),
        {alias: model for alias, model in card.aliases.items() if alias not in own},
        card.origins,
        {name: tuple(given) for name, (_, given) in own.items()},
    )
    if not file.aliases:
        return priced
    return replace(priced, aliases={**priced.aliases, **_aliases(priced, file.aliases, entries)})


def _entries(file: RatesFile) -> list[_Entry]:
    """Shorter prefixes first and whole ids last, so that the more exact entry wins."""
    entries: dict[tuple[str, str], _Entry] = {}
    for provider, models in file.rates.items():
        for model, rate in models.items():
            given = {f: v for f in rate.__struct_fields__ if (v := getattr(rate, f)) is not None}
            entry = _Entry(f"rates.{provider}.{model}", maker_id(provider), card_id(model), given)
            _check_name(entry.key, model)
            _check_maker(entry)
            twin = entries.setdefault((entry.name, entry.maker * (entry.name == "*")), entry)
            if twin is not entry:
                raise RatesFault(f"{entry.key} and {twin.key} are the same model. Keep one.")
    return sorted(entries.values(), key=lambda each: (each.name[-1] != "*", len(each.name)))


def _check_name(key: str, spelling: str) -> None:
    if not re.fullmatch(r"[^*]+\*?|\*", card_id(spelling)):
        raise RatesFault(f"{key} is no model id. Give an id, or the start of one and then `*`.")
    listing = shipped_card().listing(spelling)
    if listing and (listing.tier or listing.regional):
        raise RatesFault(
            f"{key}: {spelling} is {listing.model} at one tier or in one region, and is priced "
            f"from it. Name {listing.model}."
        )


def _check_maker(entry: _Entry) -> None:
    """Against the shipped card only, so that no refresh can make a good file a bad one."""
    shipped, prefix = shipped_card(), entry.name.removesuffix("*")
    if prefix == entry.name:
        makers = {listing.maker} if (listing := shipped.listing(prefix)) else set[str]()
    else:
        makers = {maker for name, maker in _names(shipped).items() if name.startswith(prefix)}
        model = re.sub(r"[-@](20\d*)?$", "", prefix)
        if not makers and model in shipped.models():
            raise RatesFault(f"{entry.key} would match only dated ids. Name {model}.")
    if makers and entry.maker not in makers:
        raise RatesFault(
            f"{entry.key}: a rate holds wherever its model runs, so it goes under the model's "
            f"maker. Use {' or '.join(sorted(makers))} as the provider."
        )


def _names(card: RateCard) -> dict[str, str]:
    """The maker of each model and alias."""
    makers = card.models()
    return makers | {alias: makers[model] for alias, model in card.aliases.items()}


def _own_models(card: RateCard, entries: list[_Entry]) -> Iterator[tuple[str, list[Rate], Given]]:
    """Each id that the file prices, with the rows that it inherits.

    An alias or a dated id with a rate of its own becomes a model, and leaves its target alone.
    """
    known = _names(card)
    named = {entry.name: entry for entry in entries if entry.name != "*"}
    for name, maker in ({name: entry.maker for name, entry in named.items()} | known).items():
        model = card.aliases.get(name, name)
        if name not in known and (listing := card.listing(name)):
            model = listing.model
        matching = [e for e in entries if e.covers(name, maker) or e.covers(model, maker)]
        if model != name and all(entry.covers(model, maker) for entry in matching):
            continue
        matching.sort(key=lambda entry: entry.name == name)
        given = {price: value for entry in matching for price, value in entry.given.items()}
        if rows := card.history(model):
            if given:
                yield name, [rate._replace(model=name) for rate in rows], given
        elif given.keys() >= {"input", "output"}:
            unknown = None, None, None, None
            yield name, [Rate(maker, name, "standard", date.min, 0, 0, 1, 1, *unknown, 1)], given
        elif not any(named[name].covers(*each) for each in known.items()):
            raise RatesFault(
                f"{named[name].key} is not on the card, so it has no rates to inherit. Check the "
                "id, or give both input_per_million and output_per_million (--input, --output)."
            )


def _overridden(rows: list[Rate], given: Given) -> Iterator[Rate]:
    """The given prices are the standard ones. Tiers and long prompts keep their ratio to them."""
    bases = [rate for rate in rows if (rate.tier, rate.from_tokens) == ("standard", 0)]
    for rate in rows:
        begun = [b for b in bases if b.since <= rate.since and b.from_minute <= rate.from_minute]
        base = begun[-1] if begun else bases[0]
        prices = dict(given)
        for price, other in BILLED_AS.items():
            if other in prices and getattr(base, price) == getattr(base, other) is not None:
                prices.setdefault(price, prices[other])
        fee = given.get("web_search", rate.web_search)
        yield rate.scaled(base, base._replace(**prices))._replace(web_search=fee)


def _aliases(card: RateCard, written: Mapping[str, str], entries: list[_Entry]) -> dict[str, str]:
    targets: dict[str, str] = {}
    for alias, target in written.items():
        key, name = f"aliases.{alias}", card_id(alias)
        if not name or "*" in name:
            raise RatesFault(f"{key} is no model id. Give a whole id.")
        if name in targets or any(entry.name == name for entry in entries):
            raise RatesFault(f"{key}: {name} already has an alias or a rate. Keep one of the two.")
        _check_name(key, alias)
        _check_name(key, target)
        targets[name] = target
    return {name: _resolved(card, targets, [name]) for name in targets}


def _resolved(card: RateCard, targets: Mapping[str, str], chain: list[str]) -> str:
    target = targets[chain[-1]]
    listing = card.listing(target)
    name = card_id(target)
    if name not in targets and listing:
        name = listing.model
    if name in chain:
        loop = " → ".join([*chain, name])
        raise RatesFault(f"aliases.{chain[0]} leads round in a loop: {loop}. End it at a model.")
    if name in targets:
        return _resolved(card, targets, [*chain, name])
    if listing is None:
        raise RatesFault(
            f"aliases.{chain[-1]} points to {target}, which has no rate. Name a model from "
            "`tokenops pricing show`, or give it one with `tokenops pricing set`."
        )
    return listing.model
