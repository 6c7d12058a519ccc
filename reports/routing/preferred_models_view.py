from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import table
from .preferred_models import PreferredModels


def view(result: PreferredModels) -> Iterator[RenderableType]:
    if not result.preferred_models:
        yield "Routes have no ceiling.\nSet one with `tokenops preferred-model set PROVIDER MODEL`."
        return
    rows = table("PROVIDER", "PREFERRED MODEL")
    for provider, model in result.preferred_models.items():
        rows.add_row(provider, model)
    yield rows
