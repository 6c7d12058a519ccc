"""`statusline install` and `statusline uninstall`. A redraw goes from `main` straight to `hot`."""

import sys
from typing import Annotated

import typer

from .options import JsonOption
from .output import tell


def statusline(
    ctx: typer.Context,
    wrap: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Also run this status line, and show it below."),
    ] = None,
) -> None:
    if ctx.invoked_subcommand:
        return
    if sys.stdin.isatty():
        typer.echo(ctx.get_help())
    else:
        from . import hot

        hot.statusline(["--wrap", wrap] if wrap else [])


def install(
    subagents: Annotated[
        bool,
        typer.Option("--subagents", help="Also draw subagent rows, which Claude Code deprecates."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports.setup.wiring_changes import install_status_line

    tell(install_status_line(subagents=subagents, actor="cli"), as_json)


def uninstall(as_json: JsonOption = False) -> None:
    from ..reports.setup.wiring_changes import uninstall_status_line

    tell(uninstall_status_line(actor="cli"), as_json)
