from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType

from ...settings.paths import tilde
from ...settings.rates import TOKEN_PRICES
from ..views.parts import indented, note, table, title
from .parts import figure, variant
from .show import RateRow, Rates

HEADERS = (">Input", ">Output", ">Read", ">Write", ">1 hour", "Source")


def view(result: Rates) -> Iterator[RenderableType]:
    yield title(f"Rates on {result.day}", f"{result.snapshot} · USD per million tokens")
    brief = len({row.model for row in result.rates}) > 1
    shown = [row for row in result.rates if not (brief and variant(row))]
    for provider, group in groupby(shown, key=lambda row: row.provider):
        rows = table(provider, *HEADERS)
        for row in group:
            prices = [figure(getattr(row, price)) for price in TOKEN_PRICES]
            rows.add_row(f"  {variant(row)}" if variant(row) else row.model, *prices, _source(row))
        yield from ("", indented(rows))
    yield ""
    if brief:
        yield note("Base rates. --model shows one model's tiers, long prompts and peak hours.")
    elif shown:
        yield from map(note, _details(shown[0], result))
    if any(getattr(row, price) is None for row in shown for price in TOKEN_PRICES):
        yield note("? is unknown: a turn that needs it is unpriced.")
    if result.private_file:
        yield note(f"Private rates and aliases: {tilde(result.private_file)}")
    for each in {fetch.source: fetch for fetch in result.fetches}.values():
        yield note(f"{each.source}: last snapshot {each.fetched_at:%FT%TZ}, from {each.url}")


def _source(row: RateRow) -> str:
    dated = row.fetched_at and not row.private
    return f"{row.source} {row.fetched_at:%F}" if dated else row.source


def _details(row: RateRow, result: Rates) -> Iterator[str]:
    yield f"Web search: {figure(row.web_search)} per thousand. One region: {row.region_factor:g}×."
    if row.since:
        yield f"In force since {row.since}."
    if row.private:
        yield f"Your own prices: {', '.join(row.private)}."
    if result.aliases:
        yield f"Also prices: {', '.join(result.aliases)}."
