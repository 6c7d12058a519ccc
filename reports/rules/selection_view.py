from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, table
from ..words import count, tokens
from .parts import heading, where
from .selection import RuleSelection


def view(result: RuleSelection) -> Iterator[RenderableType]:
    yield from heading("Rules for this work", result)
    if result.sections:
        rows = table("FILE", "SECTION", ">SCORE", ">TOKENS", "MATCHED")
        for each in result.sections:
            figures = f"{each.score:g}", tokens(each.tokens)
            rows.add_row(where(each.place), each.place.anchor, *figures, ", ".join(each.reasons))
        yield rows
        yield f"{count(len(result.sections), 'section')}, {count(result.tokens, 'token')}."
    elif result.files_read and not result.over_budget:
        yield "No section scores enough. Give a --file, --tool or --keyword, or lower --min-score."
    if result.over_budget:
        yield note(f"{count(result.over_budget, 'more section')} did not fit --token-budget.")
