"""Rates that cannot be right, or are too unusual to take on trust."""

from collections.abc import Iterator
from itertools import pairwise

from ...settings.rates import CACHE_PRICES, Rate

# In USD per million. Outside these, the unit is usually wrong: per token, or per thousand.
PLAUSIBLE = {
    "input": (0.005, 2000),
    "output": (0.005, 2000),
    **dict.fromkeys(CACHE_PRICES, (0.0001, 2000)),
    "web_search": (0.1, 500),
    "region_factor": (1, 2),
}
# Claude's list prices, as multiples of input.
CLAUDE = {
    "output": (3.5, 6),
    "cache_read": (0.02, 0.125),
    "cache_write": (1.2, 1.3),
    "cache_write_1h": (1.9, 2.1),
}
NEVER_ABOVE = (("cache_read", "input"), ("cache_write", "cache_write_1h"))
DEARER_TIERS, CHEAPER_TIERS = ("fast", "ultrafast"), ("flex", "batch")


def anomalies(tiers: dict[str, list[Rate]], *, private: bool) -> Iterator[tuple[Rate, str]]:
    """In one model's rows for one day. A private rate may be 0, and in any ratio."""
    standard = [rate.input for rate in tiers.get("standard", ()) if not rate.from_tokens]
    for rows in tiers.values():
        for previous, rate in pairwise([rows[0], *rows]):
            for problem in (*_in_row(rate, private), *_out_of_order(rate, previous, standard)):
                yield rate, problem


def _out_of_order(rate: Rate, previous: Rate, standard: list[float]) -> Iterator[str]:
    if rate.from_tokens:
        if rate.input < previous.input:
            yield f"input {rate.input:g} is below a shorter prompt's {previous.input:g}"
    elif not standard:
        yield "the model has no standard rates, so an earlier snapshot is missing"
    elif rate.tier in DEARER_TIERS and rate.input < min(standard):
        yield f"input {rate.input:g} is below the standard {min(standard):g}"
    elif rate.tier in CHEAPER_TIERS and rate.input > max(standard):
        yield f"input {rate.input:g} is above the standard {max(standard):g}"


def _in_row(rate: Rate, private: bool) -> Iterator[str]:
    prices = {name: price for name in PLAUSIBLE if (price := getattr(rate, name)) is not None}
    for name, price in prices.items():
        low, high = PLAUSIBLE[name]
        if not low <= price <= high and not (private and price == 0):
            yield f"{name} {price:g} is outside {low:g} to {high:g}"
    for name, other in NEVER_ABOVE:
        if name in prices and other in prices and prices[name] > prices[other]:
            yield f"{name} {prices[name]:g} is above {other} {prices[other]:g}"
    if rate.maker == "anthropic" and not private and rate.input:
        for name, (low, high) in CLAUDE.items():
            if name in prices and not low <= (ratio := prices[name] / rate.input) <= high:
                yield f"{name} {prices[name]:g} is {ratio:.3g}× input, not {low:g} to {high:g}×"
