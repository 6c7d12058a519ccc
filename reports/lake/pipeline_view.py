from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import indented, note
from .pipeline import Pipeline


def view(result: Pipeline) -> Iterator[RenderableType]:
    yield Text.assemble(("Tables: ", "bold"), ", ".join(result.tables))
    yield Text.assemble(("Inputs: ", "bold"), ", ".join(result.inputs))
    yield ""
    for stage in result.stages:
        yield Text.assemble((stage.name, "bold"), " ← ", ", ".join(stage.needs))
        yield indented(note(stage.grain))
