"""`provider set` and `provider unset`."""

from typing import Annotated

import typer

from .options import JsonOption, NoRestartOption
from .output import tell

NameArgument = Annotated[str, typer.Argument(help="A preset such as anthropic, or your own name.")]


def set_provider(
    name: NameArgument,
    url: Annotated[str | None, typer.Argument(help="Its base URL. Default: the preset's.")] = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.setup import config_changes

    tell(config_changes.set_provider(name, url, actor="cli"), as_json)


def unset_provider(
    name: NameArgument, as_json: JsonOption = False, no_restart: NoRestartOption = False
) -> None:
    from ..reports.setup import config_changes

    tell(config_changes.unset_provider(name, actor="cli"), as_json)
