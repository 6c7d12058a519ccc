"""`start` and `daemon install|uninstall|status|restart`."""

from typing import Annotated

import typer

from .options import JsonOption
from .output import present, tell


def start() -> None:
    from ..server.daemon import serve

    serve()


def install(
    no_load: Annotated[
        bool, typer.Option("--no-load", help="Write the unit, and do not start it.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports.health import daemon_changes

    tell(daemon_changes.install(load=not no_load, actor="cli"), as_json)


def uninstall(as_json: JsonOption = False) -> None:
    from ..reports.health import daemon_changes

    tell(daemon_changes.uninstall(actor="cli"), as_json)


def restart(as_json: JsonOption = False) -> None:
    from ..reports.health import daemon_changes

    tell(daemon_changes.restart(), as_json)


def status(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..reports.health.daemon_state import daemon_state

    present(ctx, daemon_state(), "health.daemon_state", as_json)
