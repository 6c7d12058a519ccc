"""`hooks install`, `status` and `uninstall`. A hook's own run goes from `main` to `hot`."""

import math
import shutil
import textwrap
from typing import Annotated, Literal

import typer

from ..reports.words import printable
from ..settings.errors import UsageError
from ..settings.paths import tilde
from ..wiring import hooks, launcher
from ..wiring.hook_table import COACH, READ_GUARD
from .options import JsonOption
from .output import present

Client = Annotated[
    Literal["claude-code", "codex", "cursor", "opencode"],
    typer.Option("--client", help="The agent.", case_sensitive=False),
]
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
) -> None:
    from ..pipelines.snapshot import write_snapshot

    if budget is not None and not 0 <= budget < math.inf:
        raise UsageError("--budget is an amount of dollars, such as 25.")
    named = _named(coach, read_guard or shell_reads, route_guard, boundary)
    wanted = [*(named or hooks.supported(client)), *[COACH] * (budget is not None)]
    change = hooks.install(wanted, client, budget, shell_reads=shell_reads)
    snapshot, done = write_snapshot(), "Installed" if change.changed else "Already installed"
    notices = list(change.notices)
    if READ_GUARD in change.hooks and snapshot["coach"]["powers"]["waste"] != "autonomous":
        notices.append("The read guard only observes until `tokenops coach set waste autonomous`.")
    notices += launcher.cautions()
    _say(f"{done} in {tilde(change.file)}: {', '.join(change.hooks)}.", *notices)


def uninstall(
    coach: Coach = False,
    read_guard: ReadGuard = False,
    route_guard: RouteGuard = False,
    boundary: Boundary = False,
    client: Client = "claude-code",
) -> None:
    named = _named(coach, read_guard, route_guard, boundary)
    change = hooks.uninstall(named or hooks.HOOKS, client)
    if change.changed:
        _say(f"Removed from {tilde(change.file)}: {', '.join(change.hooks)}.", *change.notices)
    else:
        _say(f"Nothing to remove from {tilde(change.file)}.")


def status(
    ctx: typer.Context,
    client: Client = "claude-code",
    as_json: JsonOption = False,
) -> None:
    from ..reports.setup.hooks import build

    present(ctx, build(client), "setup.hooks", as_json)


def _named(*flags: bool) -> list[str]:
    return [hook for hook, given in zip(hooks.HOOKS, flags, strict=True) if given]


def _say(*paragraphs: str) -> None:
    width = shutil.get_terminal_size().columns
    for each in paragraphs:
        typer.echo(
            textwrap.fill(printable(each), width, break_long_words=False, break_on_hyphens=False)
        )
