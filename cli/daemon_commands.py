"""`start` and `daemon install|uninstall|status|restart`."""

from typing import Annotated

import typer

from .options import JsonOption
from .output import present, warn


def start() -> None:
    from ..server.daemon import serve

    serve()


def install(
    no_load: Annotated[
        bool, typer.Option("--no-load", help="Write the unit, and do not start it.")
    ] = False,
) -> None:
    from ..settings.paths import tilde
    from ..wiring import launcher, service

    changed, file = service.install(load=not no_load), tilde(service.manager().file())
    typer.echo(f"Wrote {file}." if changed else f"{file} is up to date.")
    if no_load:
        typer.echo("To start it, now and at each login, run `tokenops daemon install`.")
    else:
        _say_where()
    warn(*launcher.cautions())


def uninstall() -> None:
    from ..settings.paths import tilde
    from ..wiring import service

    removed, file = service.uninstall(), tilde(service.manager().file())
    typer.echo(f"Removed {file}. Your history is kept." if removed else f"There is no {file}.")
    if info := service.status().daemon:
        typer.echo(f"A daemon is still running (pid {info.pid}). Stop it with Ctrl-C or kill.")


def restart() -> None:
    from ..wiring import service

    service.restart()
    _say_where()


def status(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..reports.health.daemon_state import daemon_state

    present(ctx, daemon_state(), "health.daemon_state", as_json)


def _say_where() -> None:
    from ..settings.daemon import running

    if info := running():
        typer.echo(f"The daemon answers at {info.local_url} (pid {info.pid}).")
