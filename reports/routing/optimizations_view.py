from collections.abc import Iterator

from rich.console import RenderableType

from ..coach.words import SHORT_ID_CHARS
from ..money import amount
from ..views.parts import local_time, note, table
from ..words import count, tokens
from .optimizations import Optimization, Optimizations


def view(result: Optimizations) -> Iterator[RenderableType]:
    if not result.optimizations:
        yield "No route was applied or recommended in this period."
        yield note("Rows come from `tokenops routing rule set` and `tokenops fmt -- COMMAND`.")
        return
    rows = table("WHEN", "ROUTE", "STATUS", "SOURCE", ">SAVING")
    for each in result.optimizations:
        unpriced = bool(each.answered_by and each.saving_usd is None)
        saving = amount(each.saving_usd, result.currency, unpriced)
        if each.tokens_saved is not None:
            saving = f"{tokens(each.tokens_saved)} tokens"
        when = f"{local_time(each.time)}\n{each.decision_id[:SHORT_ID_CHARS]}"
        rows.add_row(when, _route(each), each.status, each.source, saving)
    yield rows
    if result.older:
        yield note(f"{count(result.older, 'older row')}; --limit 0 lists all.")
    yield note("A saving is would-be unless it was applied. `tokenops explain ID` says why.")


def _route(each: Optimization) -> str:
    if each.tokens_saved is not None:
        return "command output"
    target = (each.status == "applied" and each.answered_by) or each.to_model
    return f"{each.from_model}\n→ {target or 'none'}"
