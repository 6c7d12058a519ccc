"""Dollar amounts as people read them, in their own currency where there is a rate."""

from ..pipelines.exchange import ExchangeRate
from .words import dollars

WHOLE_UNITS_FROM = 100  # to the dollar: hundredths of a yen or a won are noise


def amount(usd: float | None, rate: ExchangeRate, left_out: int = 0) -> str:
    """`+` marks an amount that leaves out turns whose own is unknown."""
    if usd is None or not rate.source or not rate.per_usd:
        return dollars(usd, left_out)
    digits = 0 if rate.per_usd >= WHOLE_UNITS_FROM else 2
    value, least = usd * rate.per_usd, 10**-digits
    shown = f"<{least}" if 0 < value <= least / 2 else f"{value:,.{digits}f}"
    return f"{shown}{'+' * (left_out > 0)} {rate.code}"


def amount_with_dollars(usd: float | None, rate: ExchangeRate, left_out: int = 0) -> str:
    beside = f" ({dollars(usd, left_out)})" if usd is not None and rate.source else ""
    return amount(usd, rate, left_out) + beside


def rate_line(rate: ExchangeRate) -> str | None:
    if rate.per_usd is None:
        return f"Amounts are in US dollars, as there is no rate for {rate.code}."
    if rate.source is None:
        return None
    origin = f"ECB reference rate of {rate.date}" if rate.date else "pinned in money.per_usd"
    return f"1 USD = {rate.per_usd:,.6g} {rate.code} ({origin})."
