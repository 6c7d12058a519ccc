"""`init` and `uninstall`."""

from typing import Annotated

import typer

from ..settings.errors import UsageError
from ..settings.sections.coach import PresetName
from .asking import ask_until_valid, at_a_terminal
from .options import JsonOption, YesOption
from .output import present
from .progress import progress_bar


def init(
    ctx: typer.Context,
    detect: Annotated[
        bool, typer.Option("--detect", help="Also list the clients that were found.")
    ] = False,
    print_only: Annotated[
        bool, typer.Option("--print-only", "--dry-run", help="Print the config, and write nothing.")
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
    if print_only and as_json:
        raise UsageError("--print-only prints YAML. Give it or --json, not both.")
    from ..reports.setup import init as setup
    from ..reports.setup.questions import take_default

    options = setup.InitOptions(currency, preset, force, not no_wire, detect)
    if print_only:
        typer.echo(setup.config_text(options))
    else:
        ask = ask_until_valid if at_a_terminal() and not (yes or as_json) else take_default
        present(ctx, setup.init(options, ask, progress_bar), "setup.init", as_json)


def uninstall(ctx: typer.Context, yes: YesOption = False, as_json: JsonOption = False) -> None:
    from ..reports.setup import init as setup

    if not yes:
        if not at_a_terminal():
            raise UsageError("There is no terminal to ask at. Add --yes.")
        typer.confirm(
            "Take TokenOps out of every client, and stop its daemon?", abort=True, err=True
        )
    present(ctx, setup.uninstall(), "setup.init", as_json)
