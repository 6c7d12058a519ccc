"""Pieces that the pricing views share."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import indented, note, table, title
from ..words import count
from .rows import Change, Listed, Place

LOUD_PERCENT = 50


def figure(price: float | None) -> str:
    return "?" if price is None else f"{price:.6g}"


def variant(place: Place) -> str:
    """What sets a row apart from its model's plain one: `fast >272K`, `from 01:00`."""
    parts = [place.tier] * (place.tier != "standard")
    if place.from_minute:
        parts.append(f"from {place.from_minute // 60:02}:{place.from_minute % 60:02}")
    if size := place.from_tokens:
        parts.append(f"{'>' if size % 1000 == 1 else '≥'}{size // 1000}K")
    return " ".join(parts)


def full_name(place: Place) -> str:
    return f"{place.provider}/{place.model} {variant(place)}".strip()


def changed(changes: list[Change]) -> Iterator[RenderableType]:
    if not changes:
        return
    plain = {(each.model, each.price, each.percent) for each in changes if not variant(each)}
    shown = [c for c in changes if not variant(c) or (c.model, c.price, c.percent) not in plain]
    rows = table("Model", "Price", ">Before", "", ">After", ">Change")
    for name, group in groupby(shown, key=full_name):
        for index, change in enumerate(group):
            loud = abs(change.percent or 0) >= LOUD_PERCENT
            percent = "" if change.percent is None else f"{round(change.percent, 1):+,g}%"
            prices = figure(change.before), "→", figure(change.after)
            marked = Text(percent, "bold red" if loud else "")
            rows.add_row("" if index else name, change.price, *prices, marked)
    yield from ("", title("Changed", count(len(changes), "price")), indented(rows))
    if alike := len(changes) - len(shown):
        yield indented(note(f"And {alike} by the same share, in tiers and long-context rows."))


def listed(heading: str, tiers: list[Listed]) -> Iterator[RenderableType]:
    if not tiers:
        return
    rows = table("Model", "Tiers", ">Input", ">Output")
    for name, group in groupby(tiers, key=lambda each: f"{each.provider}/{each.model}"):
        first, *others = group
        names = ", ".join(each.tier for each in (first, *others))
        rows.add_row(name, names, figure(first.input), figure(first.output))
    yield from ("", title(heading, count(rows.row_count, "model")), indented(rows))
