"""The rate at which dollars are shown in the user's currency."""

import datetime as dt
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ..settings import clock, paths
from ..settings.config import load_config
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from ..settings.notes import digest
from ..settings.sections.general import Money
from ..settings.snapshot import RATES_FILE
from .readers.blocks import text_of

MOST_BYTES = 256 << 10  # the file is under 2 kB
SECONDS = 3
PIN = "Pin a rate with `tokenops config set money.per_usd RATE`."


class ExchangeRate(msgspec.Struct, frozen=True):
    code: str
    per_usd: float | None  # None when no rate is known, and amounts stay in dollars
    date: dt.date | None = None
    source: Literal["ecb", "pinned"] | None = None


DOLLARS = ExchangeRate("USD", 1.0)


class Published(msgspec.Struct, frozen=True):
    date: dt.date
    per_eur: dict[str, Annotated[float, msgspec.Meta(gt=1e-9, lt=1e9)]]

    def __post_init__(self) -> None:
        if "USD" not in self.per_eur:
            raise ValueError("no rate for the dollar")


class Cache(msgspec.Struct, frozen=True):
    rates: Published | None = None
    tried_at: Annotated[dt.datetime, msgspec.Meta(tz=True)] | None = None
    tried_url: str = ""  # a hash, as a mirror's address may hold a key
    failure: str = ""


def shown_rate() -> tuple[ExchangeRate, list[str]]:
    """That of the currency that the config names."""
    return exchange_rate(load_config().money)


def exchange_rate(money: Money) -> tuple[ExchangeRate, list[str]]:
    """The rate, and a warning if there is none or the last try for a newer one failed."""
    code = str(money.currency)
    if code == "USD":
        return DOLLARS, []
    if money.per_usd:
        return ExchangeRate(code, money.per_usd, source="pinned"), []
    cache = _stored()
    if money.fetch_rate:
        cache = _refreshed(cache, money.rate_url)
    failure = cache.failure if money.fetch_rate else ""
    if (rates := cache.rates) is None:
        cause = failure or "money.fetch_rate is off."
    elif per_eur := (rates.per_eur | {"EUR": 1.0}).get(code):
        rate = ExchangeRate(code, per_eur / rates.per_eur["USD"], rates.date, "ecb")
        return rate, [f"{failure} Using the rate of {rates.date}."] if failure else []
    else:
        cause = "The ECB publishes none."
    return ExchangeRate(code, None), [f"No rate for {code}. {cause} {PIN}"]


def _stored() -> Cache:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text_of(paths.data_dir() / RATES_FILE), type=Cache)
    return Cache()


def _refreshed(cache: Cache, url: str) -> Cache:
    now, path = clock.now(), paths.data_dir() / RATES_FILE
    if cache.tried_url == digest(url) and cache.tried_at and (now - cache.tried_at).days == 0:
        return cache
    from .download import download

    cache = Cache(cache.rates, now, digest(url), "The last download did not finish.")
    try:
        write_file(path, msgspec.json.encode(cache))  # first, so that no try goes uncounted
        try:
            cache = replace(cache, rates=_parsed(download(url, MOST_BYTES, SECONDS)), failure="")
        except TokenOpsError as error:
            cache = replace(cache, failure=str(error))
        write_file(path, msgspec.json.encode(cache))
    except OSError as error:
        return replace(cache, failure=f"Could not write {paths.tilde(path)}: {error.strerror}.")
    return cache


def _parsed(xml: bytes) -> Published:
    from xml.etree import ElementTree

    with suppress(ElementTree.ParseError, msgspec.ValidationError, LookupError, ValueError):
        day = ElementTree.fromstring(xml).findall(".//{*}Cube[@time]")[0]
        listed = {cube.get("currency"): cube.get("rate") for cube in day}
        return msgspec.convert(
            {"date": day.get("time"), "per_eur": listed}, Published, strict=False
        )
    raise TokenOpsError("The reply from money.rate_url holds no ECB reference rates.")
