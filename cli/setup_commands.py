"""`init` and `uninstall`."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from ..settings.coach import PresetName
from ..settings.errors import UsageError
from .progress import progress_bar
from .report_commands import JsonOption, present

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")]


def init(
    ctx: typer.Context,
    detect: Annotated[
        bool, typer.Option("--detect", help="Also list the clients that were found.")
    ] = False,
    print_only: Annotated[
        bool, typer.Option("--print-only", help="Print the config, and write nothing.")
    ] = False,
    no_wire: Annotated[
        bool, typer.Option("--no-wire", help="Change no other program's files.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Start the config afresh, keeping a .bak copy.")
    ] = False,
    currency: Annotated[
        str | None, typer.Option(help="Such as EUR. Default: that of your system's region.")
    ] = None,
    preset: Annotated[
        PresetName | None,
        typer.Option(help="How much the coach does. Default: advise.", case_sensitive=False),
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports import init as setup
    from ..reports.questions import take_default

    options = setup.InitOptions(currency, preset, force, not no_wire, detect)
    if print_only:
        typer.echo(setup.config_text(options))
    else:
        ask = _ask if _at_a_terminal() and not (yes or as_json) else take_default
        present(ctx, setup.init(options, ask, progress_bar), "init", as_json)


def uninstall(ctx: typer.Context, yes: YesOption = False, as_json: JsonOption = False) -> None:
    from ..reports import init as setup

    if not yes:
        if not _at_a_terminal():
            raise UsageError("There is no terminal to ask at. Add --yes.")
        typer.confirm("Take TokenOps out of every client, and stop its daemon?", abort=True)
    present(ctx, setup.uninstall(), "init", as_json)


def _at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _ask(question: str, default: str, read: Callable[[str], Any]) -> Any:
    from ..reports.words import printable

    while True:
        try:
            return read(typer.prompt(printable(question), default).strip() or default)
        except ValueError as error:
            typer.echo(error)
