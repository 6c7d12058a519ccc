"""`config set`, `config unset` and `config path`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from .options import NoRestartOption
from .output import warn

if TYPE_CHECKING:
    from ..settings.edits import Change

KeyArgument = Annotated[str, typer.Argument(help="A dotted key, such as money.currency.")]


def set_key(
    key: KeyArgument,
    value: Annotated[
        str, typer.Argument(help="A value, a [list] or a {section}. - reads a secret.")
    ],
    no_restart: NoRestartOption = False,
) -> None:
    from ..settings import secret_store
    from ..settings.edits import edit_config, typed_value

    if value == "-" and secret_store.holds(key):  # an argument shows in `ps` and in the history
        hidden = sys.stdin.isatty()
        value = typer.prompt(key, hide_input=True) if hidden else sys.stdin.read().strip()
    tell(edit_config({key: typed_value(key, value)}, actor="cli"), "It already has that value.")


def unset_key(key: KeyArgument, no_restart: NoRestartOption = False) -> None:
    from ..settings.edits import edit_config

    tell(edit_config({key: None}, actor="cli"), "The file does not set it.")


def path() -> None:
    from ..settings.config import config_path

    typer.echo(config_path())


def tell(changes: "list[Change]", otherwise: str) -> None:
    from ..pipelines.snapshot import write_snapshot
    from ..settings import secret_store
    from ..settings.config import config_path, overrides
    from ..settings.edits import SecretChange
    from ..settings.paths import tilde
    from ..settings.schema import dotted
    from ..settings.yaml.splice import inline

    if not changes:
        typer.echo(f"Nothing changed. {otherwise}")
    else:
        write_snapshot()  # or the next redraw of the status line would wait for it
    for change in changes:
        key, _, after = change
        shown = f"Set {dotted(key)} to {inline(after)} in"
        done = f"Removed {dotted(key)} from" if after is None else shown
        file = secret_store.path() if isinstance(change, SecretChange) else config_path()
        typer.echo(f"{done} {tilde(file)}.")
        for override in overrides():
            if override.key[: len(key)] == key[: len(override.key)]:
                warn(f"{override.variable} is set and outranks the file.")
    if keys := [dotted(key) for key, *_ in changes if key[0] in ("coach", "coaching")]:
        _follow_compaction(keys)


def _follow_compaction(keys: list[str]) -> None:
    """The one setting that lives in the agents' own files."""
    from ..coach import compaction
    from ..settings.config import load_config

    if any(key.startswith(its) or its.startswith(key) for key in keys for its in compaction.KEYS):
        for each in compaction.follow(load_config(), actor="cli"):
            if each.state == "failed" and each.reason:
                warn(each.reason)
            elif each.changed:
                did = "Set compaction in" if each.state == "set" else "Took compaction out of"
                typer.echo(f"{did} {each.file}.")
