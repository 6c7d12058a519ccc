"""The page and the tray icon."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from ..server import client
from ..settings.config import load_config
from ..settings.errors import TokenOpsError
from ..settings.extras import needs
from ..settings.paths import tilde
from ..wiring import desktop
from .options import DemoOption
from .report_commands import home_for


def dashboard(
    ctx: typer.Context,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    demo: DemoOption = False,
) -> None:
    demo, own_environment = demo or ctx.obj["demo"], dict(os.environ)

    def show(link: str) -> None:
        print(link, flush=True)
        print("The link works once, for two minutes.", file=sys.stderr)
        if not no_open:
            desktop.browse(link, own_environment)  # in the demo's home it would have no profile

    if not demo:
        load_config()
        with suppress(client.NotRunning):
            return show(client.page_link())
    from ..server.dashboard import serve_while_open

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the demo is removed
    with suppress(KeyboardInterrupt), home_for(demo):
        if demo:
            os.environ["TOKENOPS_STORAGE_ENABLED"] = "false"
        print("Serving the page until it is closed, or Ctrl-C.", file=sys.stderr)
        asyncio.run(serve_while_open(show, demo=demo))
    return None


def menubar(
    at_login: Annotated[
        bool | None,
        typer.Option("--login/--no-login", help="Only set whether it is launched at login."),
    ] = None,
) -> None:
    if at_login is not False and not (find_spec("pystray") and find_spec("PIL")):
        raise TokenOpsError(f"The tray icon {needs('tray')}")
    if at_login is None:
        from ..server.tray import run

        run()
    elif changed := desktop.launch_at_login(at_login):
        print(f"{'Wrote' if at_login else 'Removed'} {tilde(changed)}.")
    else:
        print("It was not launched at login.")
