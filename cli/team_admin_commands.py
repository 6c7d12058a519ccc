"""A `team admin` command, derived from its row of the table."""

import inspect
import json
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from ..sinks.team.admin_table import ADMIN, REQUIRED, Input
from .options import JsonOption, declare
from .team_commands import ServerOption


def command_for(name: str) -> Callable[..., None]:
    request = ADMIN[name]

    def command(
        ctx: typer.Context, server: ServerOption = None, as_json: JsonOption = False, **given: Any
    ) -> None:
        from ..reports.views.terminal import show
        from ..sinks.team import admin

        reply = admin.perform(name, given, server)
        if as_json:  # as ASCII, in which no text of the server's can steer a terminal
            typer.echo(json.dumps(reply, indent=2))
        elif request.says:
            typer.echo(admin.sentence(name, given, reply))
        else:
            show(reply, lambda shown: admin.view(name, shown), ctx.obj["color"] or "auto")

    ctx, *shared, _ = inspect.signature(command).parameters.values()
    keywords = (each.replace(kind=each.KEYWORD_ONLY) for each in shared)
    declare(command, [ctx, *_parameters(request.inputs), *keywords])
    return command


def _parameters(inputs: tuple[Input, ...]) -> Iterator[inspect.Parameter]:
    for each in inputs:
        how = (
            typer.Option(each.typed, help=each.help)
            if each.typed.startswith("-")
            else typer.Argument(metavar=each.typed.upper(), help=each.help)
        )
        yield inspect.Parameter(
            each.field,
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if each.default is REQUIRED else each.default,
            annotation=Annotated[each.kind, how],
        )
