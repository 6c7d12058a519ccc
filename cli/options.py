"""The options that many commands take."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from ..settings.errors import UsageError

Color = Literal["auto", "always", "never"]
ColorOption = Annotated[
    Color | None,
    typer.Option("--color", help="When to use colour.", case_sensitive=False),
]
NoColorOption = Annotated[bool, typer.Option("--no-color", help="The same as --color never.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")]
WatchOption = Annotated[bool, typer.Option("--watch", help="Keep it up to date until Ctrl-C.")]
EveryOption = Annotated[
    float,
    typer.Option("--every", metavar="SECONDS", min=1, help="The time between updates of --watch."),
]
DemoOption = Annotated[bool, typer.Option("--demo", help="Use a made-up month of work.")]
LakesOption = Annotated[
    str | None,
    typer.Option(metavar="URL_GLOB", help="Add up these lakes, such as 's3://bucket/lakes/*'."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="The Dask scheduler for --lakes. Default: a local one."),
]
NoRestartOption = Annotated[
    bool, typer.Option("--no-restart", help="Does nothing: no setting needs a restart.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def option(flag: str, help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=help_text, metavar=metavar, case_sensitive=False)


def refuse_demo(ctx: typer.Context) -> None:
    """For a command that changes something."""
    if ctx.find_root().params.get("demo"):
        raise UsageError("This would change your own data, not the demo's. Leave out --demo.")


def declare(command: Callable[..., None], parameters: list[inspect.Parameter]) -> None:
    """For a command that is made from data: Typer finds its options in its signature."""
    command.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportFunctionMemberAccess]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
