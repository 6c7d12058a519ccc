"""`statusline install` and `statusline uninstall`. A redraw goes from `main` straight to `hot`."""

import sys
from typing import Annotated

import typer

from .output import warn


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
) -> None:
    from ..pipelines.exchange import exchange_rate
    from ..pipelines.snapshot import write_snapshot
    from ..settings.config import load_config
    from ..settings.paths import claude_settings, tilde
    from ..wiring import launcher
    from ..wiring import statusline as wiring

    changed = wiring.install(subagents=subagents, actor="cli")
    _, warnings = exchange_rate(load_config().money)
    if not write_snapshot()["enabled"]:
        warnings.append("TOKENOPS_STATUSLINE_ENABLED turns the line off wherever it is set.")
    entries, file = wiring.installed(), tilde(claude_settings())
    typer.echo(f"Put the status line in {file}." if changed else f"It is already in {file}.")
    if "--wrap" in entries.get(wiring.MAIN, ()):
        typer.echo("Your own shows below it. `tokenops statusline uninstall` gives that back.")
    if subagents and wiring.SUBAGENTS not in entries:
        warnings.append(f"You have your own {wiring.SUBAGENTS}, which was left as it is.")
    warn(*warnings, *launcher.cautions())


def uninstall() -> None:
    from ..settings.paths import claude_settings, tilde
    from ..wiring import statusline as wiring

    changed, file = wiring.uninstall(actor="cli"), tilde(claude_settings())
    typer.echo(f"Took the status line out of {file}." if changed else f"It is not in {file}.")
    typer.echo("It stays off until `tokenops statusline install`.")
