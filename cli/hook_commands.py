"""`hooks install`, `status` and `uninstall`. A hook's own run goes from `main` to `hot`."""

import shutil
import textwrap
from typing import Annotated, Literal

import typer

from ..reports.done import Done
from ..wiring.hook_table import HOOKS
from .options import JsonOption
from .output import present, tell

ClientName = Literal["claude-code", "codex", "cursor", "opencode"]
Client = Annotated[ClientName, typer.Option("--client", help="The agent.", case_sensitive=False)]
Coach = Annotated[bool, typer.Option("--coach", help="Tips at the end of a turn.")]
ReadGuard = Annotated[bool, typer.Option("--read-guard", help="Against needless re-reads.")]
RouteGuard = Annotated[bool, typer.Option("--route-guard", help="Advice on a cheaper model.")]
Boundary = Annotated[bool, typer.Option("--boundary", help="Your boundaries, at each tool call.")]


def install(
    coach: Coach = False,
    read_guard: ReadGuard = False,
    route_guard: RouteGuard = False,
    boundary: Boundary = False,
    client: Client = "claude-code",
    budget: Annotated[
        float | None,
        typer.Option(metavar="USD", help="The coach's session budget; 0 derives it again."),
    ] = None,
    shell_reads: Annotated[
        bool, typer.Option("--shell-reads", help="In Codex, take a plain `cat FILE` for a read.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports.setup.wiring_changes import install_hooks

    named = _named(coach, read_guard or shell_reads, route_guard, boundary)
    _tell(install_hooks(named, client, budget, shell_reads=shell_reads, actor="cli"), as_json)


def uninstall(
    coach: Coach = False,
    read_guard: ReadGuard = False,
    route_guard: RouteGuard = False,
    boundary: Boundary = False,
    client: Annotated[
        ClientName | None,
        typer.Option("--client", help="Only this agent. Default: all.", case_sensitive=False),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.setup.wiring_changes import uninstall_hooks

    named = _named(coach, read_guard, route_guard, boundary)
    _tell(uninstall_hooks(named, client, actor="cli"), as_json)


def status(
    ctx: typer.Context,
    client: Client = "claude-code",
    as_json: JsonOption = False,
) -> None:
    from ..reports.setup.hooks import build

    present(ctx, build(client), "setup.hooks", as_json)


def _named(*flags: bool) -> list[str]:
    return [hook for hook, given in zip(HOOKS, flags, strict=True) if given]


def _tell(done: Done, as_json: bool) -> None:
    """Its notices are whole paragraphs, so they are wrapped for a person."""
    width = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    lines = [line for each in done.messages for line in wrapper.wrap(each)]
    tell(done if as_json else done._replace(messages=lines), as_json)
