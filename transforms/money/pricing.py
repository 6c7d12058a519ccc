"""What each turn would cost on an API key."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import polars as pl

from ...settings.rates import PRICES, RateCard
from ..measures import CONTEXT

# A slot is one spelling of a model at one tier. A row holds from its starts until the next row's.
STARTS = ("slot", "day", "from_minute", "from_tokens")
LISTING = {"maker": pl.String, "regional": pl.Boolean, "model": pl.String}
FOUND = LISTING | dict.fromkeys(PRICES, pl.Float64)
SPAN = 2**43  # above any day, minute or prompt size, so one packs with a row number
EPOCH_DAY = date(1970, 1, 1).toordinal()


def priced_turns(turns: pl.LazyFrame, rate_card: RateCard) -> pl.LazyFrame:
    """One row per turn, with its value at list prices and the rates applied. Unknown is null."""
    rate = pl.col("rate").struct.field
    regional = rate("regional") | pl.col("region").is_not_null()
    needs = {
        "web_search": pl.col("web_searches"),
        "cache_read": pl.col("cache_read_tokens"),
        "cache_write": pl.col("cache_write_tokens") - pl.col("cache_write_1h_tokens"),
        "cache_write_1h": pl.col("cache_write_1h_tokens"),
    }
    priced = pl.all_horizontal((n == 0) | rate(kind).is_not_null() for kind, n in needs.items())
    factor = pl.when(priced).then(pl.when(regional).then(rate("region_factor")).otherwise(1.0))
    long_share = pl.col("cache_write_1h_tokens") / pl.col("cache_write_tokens").clip(lower_bound=1)
    rates = {kind: rate(kind) for kind in ("input", "output", "cache_read")}
    short, long = rate("cache_write"), rate("cache_write_1h")
    rates["cache_write"] = pl.coalesce(
        short * (1 - long_share) + long * long_share,
        pl.when(long_share > 0).then(long).otherwise(short),
    )
    parts = [pl.col(f"{kind}_tokens") * pl.col(f"{kind}_rate") for kind in rates]
    millionths = sum(parts[:2]) + pl.sum_horizontal(parts[2:])  # unused cache needs no rate
    thousandths = pl.col("web_searches") * rate("web_search").fill_null(0)
    provider = pl.coalesce("provider", "maker", "route", pl.lit("unknown"))
    return (
        turns.with_columns(rate=_rate_in_force(rate_card))
        .with_columns(
            *((each * factor).alias(f"{kind}_rate") for kind, each in rates.items()),
            priced_as=pl.when(priced).then(rate("model")),
            maker=rate("maker"),
        )
        .with_columns(
            api_equivalent_usd=millionths / 1e6 + thousandths / 1e3,
            provider=pl.when(provider == "google").then(pl.lit("gemini")).otherwise(provider),
        )
        .drop("rate")
    )


def _rate_in_force(card: RateCard) -> pl.Expr:
    """An expression rather than a join, so that a query with no use for prices drops it."""
    tiers = ["", *sorted({rate.tier for rate in card.rates})]  # the first stands for any other
    minutes = pl.col("time").dt.epoch("ms") // 60_000
    request = pl.struct(
        pl.col("model").fill_null("").cast(pl.Categorical(pl.Categories.random())),
        pl.col("tier").cast(pl.Enum(tiers), strict=False).to_physical().fill_null(0),
        day=minutes // 1440 + EPOCH_DAY,
        from_minute=minutes % 1440,
        from_tokens=CONTEXT,
    )
    return request.map_batches(partial(_look_up, card, tiers), pl.Struct(FOUND))


def _look_up(card: RateCard, tiers: list[str], requests: pl.Series) -> pl.Series:
    """Narrow each request from its slot to a date, a time of day and a size: a search for each."""
    asked = requests.struct.unnest()
    models = asked["model"].unique()
    rows = [
        row
        for code, model in sorted(zip(models.to_physical(), models, strict=True))
        for row in _rows(card, model, enumerate(tiers, code * len(tiers)))
    ]
    table = pl.DataFrame(rows, dict.fromkeys(STARTS, pl.Int64) | FOUND, orient="row")
    found = asked["model"].to_physical().cast(pl.Int64) * len(tiers) + asked["tier"]
    group = table["slot"]
    for start in STARTS[1:]:
        keys = group * SPAN + table[start]
        found = _last_at_most(keys, found * SPAN + asked[start])
        group = _last_at_most(keys, keys)
    return table.drop(STARTS)[found].to_struct()


def _rows(
    card: RateCard, model: str, slots: Iterator[tuple[int, str]]
) -> Iterator[tuple[object, ...]]:
    """One spelling's rows in order. Each slot opens with no rates, for days before its first."""
    listing = card.listing(model)
    for slot, tier in slots:
        yield slot, 0, 0, 0, listing and listing.maker, False, None, *[None] * len(PRICES)
        if listing is None:
            continue
        for rate in card.rows(listing, tier):
            starts = slot, rate.since.toordinal(), rate.from_minute, rate.from_tokens
            yield *starts, rate.maker, listing.regional, rate.model, *rate[-len(PRICES) :]


def _last_at_most(keys: pl.Series, values: pl.Series) -> pl.Series:
    return keys.search_sorted(values, "right").cast(pl.Int64) - 1
