import json
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from .changes import Done
from .status_view import readings


def view(result: Done) -> Iterator[RenderableType]:
    yield from result.notices
    if result.shape is not None:
        yield Text(json.dumps(result.shape, indent=2))
    yield from readings(result.sources)
