"""`config set`, `config unset` and `config path`."""

import sys
from typing import Annotated

import typer

from .options import JsonOption, NoRestartOption
from .output import tell

KeyArgument = Annotated[str, typer.Argument(help="A dotted key, such as money.currency.")]


def set_key(
    key: KeyArgument,
    value: Annotated[
        str, typer.Argument(help="A value, a [list] or a {section}. - reads a secret.")
    ],
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.setup import config_changes
    from ..settings import secret_store

    if value == "-" and secret_store.holds(key):  # an argument shows in `ps` and in the history
        typed = sys.stdin.isatty()
        value = typer.prompt(key, hide_input=True, err=True) if typed else sys.stdin.read().strip()
    tell(config_changes.set_key(key, value, actor="cli"), as_json)


def unset_key(
    key: KeyArgument, as_json: JsonOption = False, no_restart: NoRestartOption = False
) -> None:
    from ..reports.setup import config_changes

    tell(config_changes.unset_key(key, actor="cli"), as_json)


def path() -> None:
    from ..settings.config import config_path

    typer.echo(config_path())
