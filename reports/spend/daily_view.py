from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType

from ..money import amount, rate_line
from ..views.parts import no_turns, note_if, span, table, title
from ..words import tokens
from .daily import Daily


def view(result: Daily) -> Iterator[RenderableType]:
    yield from (title("Spend by day and model", span(result.window, result.timezone)), "")
    if not result.rows:
        yield no_turns(result.window)
        return
    rows = table("DAY", "MODEL", ">TURNS", ">TOKENS", ">API VALUE")
    for day, models in groupby(result.rows, lambda row: row.day):
        for at, row in enumerate(models):
            rows.add_row(
                "" if at else str(day),
                row.model or "(not recorded)",
                f"{row.turns:,}",
                tokens(row.tokens),
                amount(row.api_equivalent_usd, result.currency, row.unpriced_turns),
            )
    yield rows
    yield from note_if(rate_line(result.currency))
