"""Each file that changed, then what there is to know, then what was refused."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from . import detect_view
from .init import Setup


def view(result: Setup) -> Iterator[RenderableType]:
    if result.detected:
        yield from detect_view.view(result.detected)
        yield ""
    for each in result.edits:
        steps = f"  {', '.join(each.steps)}", "dim"
        yield Text.assemble(f"{each.action.capitalize()} {each.file}", steps, overflow="ignore")
    if not result.edits:
        yield "No file changed."
    yield ""
    for notice in result.notices:
        words, _, command = notice.partition(": tokenops ")
        yield words + ":" * bool(command)
        if command:  # on one line, to be copied
            yield Text(f"  tokenops {command}", "cyan", overflow="ignore")
    for refusal in result.refusals:
        yield Text.assemble(("Not done: ", "bold red"), refusal)
