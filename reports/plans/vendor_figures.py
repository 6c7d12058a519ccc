"""What asking its vendor adds to a seat: amounts, the kind of plan, and how the last poll went."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from ...pipelines.vendors.polls import ABSENT, ANSWERED, Poll
from ...settings.plans import BY_TOKEN
from ...settings.thresholds.windows import POLLED
from ..vendors.words import FAILED
from .window_words import wait

Row = dict[str, Any]
PAY_AS_YOU_GO = {"plan": "pay-as-you-go", "display": "Pay as you go"}


class Amount(msgspec.Struct, frozen=True):
    kind: Literal["balance", "spend", "count"]
    name: str | None
    amount: float
    limit: float | None
    unit: str  # a currency's code, or a plural such as "points"
    period: str | None
    resets_at: datetime | None
    read_at: datetime


def with_vendor_figures(
    seat: Row, amounts: list[Row], figures: list[Row], polls: list[Poll], now: datetime
) -> Row:
    """The lake gets an unchanged figure only now and then, so the last good poll dates it."""
    confirmed = [poll.good_at for poll in polls if poll.good_at]

    def dated(row: Row) -> Row:
        polled = row.get("harness", POLLED) == POLLED
        return row | {"read_at": max([row["read_at"], *confirmed])} if polled else row

    seat = seat | {
        "windows": list(map(dated, seat["windows"])),
        "amounts": list(map(dated, amounts)),
        "balance_usd": _dollars(amounts, "balance"),
        "blocked": any(figure["blocked"] for figure in figures),
        "failure": next(filter(None, (_failure(poll, now) for poll in polls)), None),
    }
    if figures:
        seat |= {"signal_quality": "vendor", "source": seat["source"] or POLLED, "note": None}
    if not seat["spend_source"] and (spent := _dollars(amounts, "spend")) is not None:
        seat |= {"spend_usd": spent, "spend_source": "vendor"}
    if not seat["plan"]:
        seat |= _unbound(seat, figures)
    return seat | {"plan_name": seat["plan"]}


def _unbound(seat: Row, figures: list[Row]) -> Row:
    """With no plan named, windows show a subscription, and money alone that use is billed."""
    if any(figure["kind"] in ("window", "count") for figure in figures):
        return {"plan": "subscription", "display": figures[0]["plan"] or "Subscription"}
    used = seat["provider"] in BY_TOKEN and seat["monthly_turns"] > 0
    if seat["windows"] or not (figures or used):
        return {}
    if seat["spend_source"] or seat["monthly_turns"] == seat["monthly_unpriced_turns"]:
        return PAY_AS_YOU_GO
    return PAY_AS_YOU_GO | {
        "spend_usd": seat["monthly_api_equivalent_usd"],
        "spend_unpriced_turns": seat["monthly_unpriced_turns"],
        "spend_source": "estimate",
        "signal_quality": "vendor" if figures else "estimate",
    }


def _dollars(amounts: list[Row], kind: str) -> float | None:
    return next((a["amount"] for a in amounts if (a["kind"], a["unit"]) == (kind, "USD")), None)


def _failure(poll: Poll, now: datetime) -> str | None:
    if not poll.failures or poll.state in (*ANSWERED, *ABSENT):
        return None
    said = f"{poll.label} {FAILED.get(poll.state, 'gives no reply that can be read')}"
    age = poll.good_at and wait((now - poll.good_at).total_seconds())
    return f"{said}; last read {age} ago." if age else f"{said}."
