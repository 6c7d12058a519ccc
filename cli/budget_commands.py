"""`budget set` and `budget unset`."""

from typing import Annotated, Any

import typer

from ..reports.words import printable
from ..settings.budgets import Basis, Mode, Period, Require
from .config_commands import NoRestartOption

NameArgument = Annotated[str, typer.Argument(help="The budget's name.")]


def _option(flag: str, help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=help_text, metavar=metavar, case_sensitive=False)


def set_budget(
    name: NameArgument,
    limit_usd: Annotated[str | None, _option("--limit-usd", "The limit in dollars.", "USD")] = None,
    limit_tokens: Annotated[
        str | None, _option("--limit-tokens", "The limit in tokens, cached ones included.", "N")
    ] = None,
    basis: Annotated[
        Basis | None, _option("--basis", "Money billed (the default), API value or tokens.")
    ] = None,
    window: Annotated[
        Period | None, _option("--window", "The period (default monthly), or the one to change.")
    ] = None,
    add_window: Annotated[
        bool, _option("--add-window", "Add --window to those that the budget has.")
    ] = False,
    warn_at: Annotated[
        str | None, _option("--warn-at", "Warn at this share (default 0.75).", "SHARE")
    ] = None,
    crit_at: Annotated[
        str | None, _option("--crit-at", "Alert at this share (default 0.95).", "SHARE")
    ] = None,
    workflow_id: Annotated[
        str | None, _option("--workflow-id", "Count only this workflow; '' for all.", "ID")
    ] = None,
    agent_id: Annotated[
        str | None, _option("--agent-id", "Count only this subagent; '' for all.", "ID")
    ] = None,
    tag: Annotated[
        str | None, _option("--tag", "Count only work with this tag; '' for all.", "KEY=VALUE")
    ] = None,
    mode: Annotated[
        Mode | None, _option("--mode", "Soft notifies; hard stops agents, once promoted.")
    ] = None,
    require: Annotated[
        Require | None, _option("--require", "What a hard window is to do once it is spent.")
    ] = None,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.budget_set import cautions, summary
    from ..settings import budget_edits

    options = {
        "basis": basis,
        "window": window,
        "limit_usd": limit_usd,
        "limit_tokens": limit_tokens,
        "warn_at": warn_at,
        "crit_at": crit_at,
        "workflow_id": workflow_id,
        "agent_id": agent_id,
        "tag": tag,
        "mode": mode,
        "require": require,
    }
    given = {key: text for key, text in options.items() if text is not None}
    budget, changed = budget_edits.set_budget(name, given, add_window=add_window, actor="cli")
    typer.echo(printable(f"{'Set' if changed else 'Nothing changed in'} {summary(budget)}"))
    for caution in cautions(budget):
        typer.echo(printable(f"warning: {caution}"), err=True)


def unset_budget(
    name: NameArgument,
    window: Annotated[Period | None, _option("--window", "Remove only this window.")] = None,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.budget_set import summary
    from ..settings import budget_edits

    left = budget_edits.unset_budget(name, window, actor="cli")
    done = f"the {window} window. That leaves {summary(left)}" if left else f"budget {name}."
    typer.echo(printable(f"Removed {done}"))
