"""`provider set` and `provider unset`."""

from typing import Annotated

import typer

from .config_commands import tell
from .options import NoRestartOption

NameArgument = Annotated[str, typer.Argument(help="A preset such as anthropic, or your own name.")]


def set_provider(
    name: NameArgument,
    url: Annotated[str | None, typer.Argument(help="Its base URL. Default: the preset's.")] = None,
    no_restart: NoRestartOption = False,
) -> None:
    from ..settings import daemon
    from ..settings.config import load_config
    from ..settings.edits import edit_config
    from ..settings.sections.providers import upstream_for

    upstream = upstream_for(name := name.lower(), url)
    tell(edit_config({("providers", name): upstream}, actor="cli"), "It already has that URL.")
    config = load_config()
    typer.echo(f"Point the client at {daemon.local_url(config.listen, config.tls)}/{name}")
    if name not in ("anthropic", "gemini", "cohere") and not upstream.endswith("/v1"):
        typer.echo("For an OpenAI-style client, add /v1 to that.")
    if not daemon.running():
        typer.echo("The daemon is not running: `tokenops daemon install` starts it.")


def unset_provider(name: NameArgument, no_restart: NoRestartOption = False) -> None:
    from ..settings.edits import edit_config

    tell(edit_config({("providers", name.lower()): None}, actor="cli"), "The file does not set it.")
