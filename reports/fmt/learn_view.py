from collections.abc import Iterator

from rich.console import RenderableType

from ...transforms.coach.fmt_levels import FEWEST_TO_RAISE
from ..views.parts import note, table, title
from ..words import count, printable, tokens
from .learn import Learned


def view(result: Learned) -> Iterator[RenderableType]:
    if not result.commands:
        yield "No run is recorded. Try `tokenops fmt -- git status`."
        return
    yield title("Compressed commands", count(result.runs, "run"))
    rows = table("COMMAND", ">RUNS", ">SAVED", ">RECOVERED", "LEVEL", "ADVICE")
    for each in result.commands:
        advice = " to ".join(filter(None, (each.advice.replace("_", " "), each.advised_level)))
        figures = f"{each.runs:,}", tokens(each.tokens_saved), f"{each.recovered}/{each.compressed}"
        rows.add_row(printable(each.command), *figures, each.level, advice)
    yield rows
    for name, level in result.applied.items():
        yield f"Set {printable(name)} to {level}."
    if not result.applied and any(each.safe for each in result.commands):
        yield note("`tokenops fmt learn --apply` writes the levels to the config.")
    if any(each.advised_level and not each.safe for each in result.commands):
        yield note(f"--apply raises a level only after {FEWEST_TO_RAISE} compressed runs.")
    if result.stub:
        yield from ("", "Add this to the config, with patterns for the lines to drop:", result.stub)
