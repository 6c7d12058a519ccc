"""Words that `spend waste` and its finding share."""

from ..finding_words import Figures, Words
from ..money import amount
from ..plans.window_words import label
from ..words import printable, tokens


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.05 else f"{share:,.1f}%"


def window_name(provider: str, window: str) -> str:
    return (
        printable(f"{label(provider)}'s {window.lower().removesuffix('window')}").strip()
        + " window"
    )


def waste_words(f: Figures) -> Words:
    size = f"{tokens(f['tokens'])} tokens"
    value = size if f["usd"] is None else amount(f["usd"], f["rate"], f["unpriced_turns"])
    title = f"Last 7 days: ~{value} avoidable"
    if f["window"]:
        title += f" ({percent(f['percent'])} of {window_name(f['provider'], f['window'])})"
    if f["realized_usd"] is not None:
        title += f", {amount(f['realized_usd'], f['rate'], f['realized_unpriced'])} realized"
    evidence = f"{size}, " + ("with no known price" if f["usd"] is None else "at API prices")
    return Words(title, evidence, "See where they went.", "tokenops spend waste")
