"""What each turn would cost on an API key."""

from datetime import date
from functools import partial

import polars as pl

from ..settings.rates import RateCard
from .measures import CONTEXT

PROVIDER_IDS = {"google": "gemini"}
PRICES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "web_search")
RATE = {"model": pl.String(), **dict.fromkeys((*PRICES, "region_factor"), pl.Float64())}
FOUND = pl.Struct({"maker": pl.String(), **RATE})
STARTS = ("slot", "day", "from_minute", "from_tokens")
SPAN = 2**43  # more than any day, minute or prompt size, so two of them pack into one integer
EPOCH_DAY = date(1970, 1, 1).toordinal()


def priced_turns(turns: pl.LazyFrame, rate_card: RateCard) -> pl.LazyFrame:
    """One row per turn, with its value at list prices and the rates applied. Unknown is null."""
    minutes = pl.col("at").dt.epoch("ms") // 60_000
    request = pl.struct(
        "model",
        "tier",
        regional=pl.col("region").is_not_null(),
        searched=pl.col("web_searches") > 0,
        day=minutes // 1440 + EPOCH_DAY,
        from_minute=minutes % 1440,
        from_tokens=CONTEXT,
    )
    rate = pl.col("rate").struct.field
    written = pl.col("cache_write_tokens").clip(lower_bound=1)
    long_share = pl.col("cache_write_1h_tokens") / written
    write = rate("cache_write") * (1 - long_share) + rate("cache_write_1h") * long_share
    rates = {kind: rate(kind) for kind in PRICES[:3]} | {"cache_write": write}
    millionths = sum(pl.col(f"{kind}_tokens") * pl.col(f"{kind}_rate") for kind in rates)
    searches = pl.col("web_searches") * rate("web_search").fill_null(0)
    return (
        turns.with_columns(rate=request.map_batches(partial(_rates, rate_card), FOUND))
        .with_columns(
            *((each * rate("region_factor")).alias(f"{kind}_rate") for kind, each in rates.items()),
            priced_as=rate("model"),
            maker=rate("maker"),
        )
        .with_columns(
            api_equivalent_usd=millionths / 1e6 + searches / 1e3,
            provider=pl.coalesce("provider", "maker", "route", pl.lit("unknown")).replace(
                PROVIDER_IDS
            ),
        )
        .drop("rate")
    )


def _rates(card: RateCard, requests: pl.Series) -> pl.Series:
    """Each request's row of the card. Python sees only the distinct spellings of the models."""
    asked = requests.struct.unnest()
    listings = {
        model: listing for model in asked["model"].unique() if (listing := card.listing(model))
    }
    tiers = sorted({rate.tier for rate in card.rates})
    # A slot is one spelling at one tier. Slot 0 holds no rates.
    rows = [
        (
            place * len(tiers) + number,
            rate.since.toordinal(),
            rate.from_minute,
            rate.from_tokens,
            rate.model,
            *rate[6:],
        )
        for place, listing in enumerate(listings.values(), 1)
        for number, tier in enumerate(tiers)
        for rate in card.by_model[listing.model]
        if rate.tier == (listing.tier or tier)
    ]
    table = pl.DataFrame(
        [(0, 0, 0, 0, *[None] * len(RATE)), *rows],
        dict.fromkeys(STARTS, pl.Int64()) | RATE,
        orient="row",
    )
    place = (
        asked["model"].cast(pl.Enum(list(listings)), strict=False).to_physical().cast(pl.Int64) + 1
    ).fill_null(0)
    number = asked["tier"].cast(pl.Enum(tiers), strict=False).to_physical().cast(pl.Int64)
    slot = (place * len(tiers) + number).fill_null(0)
    found, block = slot, table["slot"]
    for start in STARTS[1:]:
        keys = block * SPAN + table[start]
        found = keys.search_sorted(found * SPAN + asked[start], "right").cast(pl.Int64) - 1
        block = keys.search_sorted(keys, "right").cast(pl.Int64) - 1
    priced = (table["slot"].gather(found) == slot) & ~(
        asked["searched"] & table["web_search"].is_null().gather(found)
    )
    rates = table.drop(STARTS)[found * priced]
    regional = (
        pl.Series([False, *(each.regional for each in listings.values())]).gather(place)
        | asked["regional"]
    )
    makers = pl.Series("maker", [None, *(each.maker for each in listings.values())], pl.String)
    return (
        rates.insert_column(0, makers.gather(place))
        .with_columns(region_factor=pl.when(regional).then("region_factor").otherwise(1.0))
        .to_struct()
    )
