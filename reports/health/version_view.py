from collections.abc import Iterator

from rich.console import RenderableType

from .version import Version


def view(result: Version) -> Iterator[RenderableType]:
    yield f"tokenops {result.version}"
    yield f"commit {result.commit or 'unknown'}, built {result.built_at}"
