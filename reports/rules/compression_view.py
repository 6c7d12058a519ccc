from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, table
from ..words import count, tokens
from .compression import RuleCompression
from .parts import LISTED, heading, more

REASONS = {"redundant": "repeats", "near_duplicate": "nearly repeats"}


def view(result: RuleCompression) -> Iterator[RenderableType]:
    yield from heading("Compression", result)
    shorter = [each for each in result.files if each.changed]
    if not shorter:
        yield from ["Nothing to take out."] if result.files else []
        return
    shorter.sort(key=lambda each: each.tokens_after - each.tokens_before)
    rows = table("FILE", ">TOKENS", ">COMPRESSED", ">QUALITY")
    for each in shorter[:LISTED]:
        quality = f"{each.quality:.2f}" + " refused" * (not each.accepted)
        rows.add_row(each.source_id, tokens(each.tokens_before), tokens(each.tokens_after), quality)
        for part in each.dropped[:LISTED]:
            rows.add_row(note(f"  line {part.line} {REASONS[part.reason]} line {part.like_line}"))
    yield rows
    yield from more(len(shorter))
    if not all(each.accepted for each in shorter):
        yield note("A refused file would fall below --quality-floor, and is left alone.")
    if result.written:
        yield f"Rewrote {count(len(result.written), 'file')}: {', '.join(result.written)}."
    elif any(each.accepted for each in shorter):
        saving = count(result.tokens_saved, "token")
        yield note(
            f"Nothing was changed. To save {saving}, add --write: it shows the diff and asks."
        )
