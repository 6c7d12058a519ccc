from collections.abc import Iterator

from rich.console import RenderableType

from ..money import amount
from ..views.parts import note, table, title
from ..words import count, tokens
from .analysis import Cost, RuleAnalysis
from .parts import LISTED, heading, more, where

FIGURES = (">TOKENS", ">TURNS", ">API VALUE")


def view(result: RuleAnalysis) -> Iterator[RenderableType]:
    yield from heading("Instruction files", result)
    if result.files:
        rows = table("FILE", *FIGURES)
        for each in result.files[:LISTED]:
            rows.add_row(each.source_id, tokens(each.tokens), *_figures(each.cost, result))
            for part in each.largest_sections if each.sections > 1 else ():
                name = part.anchor.rpartition("/")[2] or "(opening)"
                rows.add_row(note(f"  {part.line}: {name}"), note(tokens(part.tokens)))
        yield rows
        yield from more(len(result.files))
    if result.elsewhere:
        yield ""
        yield title("Also loaded", "your own files, imports and other projects")
        rows = table("FILE", *FIGURES)
        for cost in result.elsewhere[:LISTED]:
            rows.add_row(cost.path, tokens(cost.tokens), *_figures(cost, result))
        yield rows
        yield from more(len(result.elsewhere))
    if result.identical_sections:
        yield ""
        yield title("Identical sections")
        for repeat in result.identical_sections[:LISTED]:
            places = ", ".join(map(where, repeat.places[:5])) + " …" * (len(repeat.places) > 5)
            yield f"{len(repeat.places):,} × {count(repeat.tokens, 'token')}: {places}"
        yield from more(len(result.identical_sections))
    if result.files or result.elsewhere:
        days = round((result.window.until - result.window.since).total_seconds() / 86_400)
        yield ""
        yield note(
            f"The last {count(days, 'day')} at list prices, with each file at its size today. "
            "A dash means that no turn is known to have carried it."
        )


def _figures(cost: Cost | None, result: RuleAnalysis) -> tuple[str, str]:
    if cost is None:
        return "-", "-"
    return f"{cost.turns:,}", amount(cost.api_equivalent_usd, result.currency, cost.unpriced_turns)
