"""`budget set` and `budget unset`."""

from typing import Annotated

import typer

from ..reports.done import Done
from ..settings.sections.budgets import Basis, Mode, Period, Require
from .options import JsonOption, NoRestartOption, option
from .output import tell

NameArgument = Annotated[str, typer.Argument(help="The budget's name.")]


def set_budget(
    name: NameArgument,
    limit_usd: Annotated[str | None, option("--limit-usd", "The limit in dollars.", "USD")] = None,
    limit_tokens: Annotated[
        str | None, option("--limit-tokens", "The limit in tokens, cached ones included.", "N")
    ] = None,
    basis: Annotated[
        Basis | None, option("--basis", "Money billed (the default), API value or tokens.")
    ] = None,
    window: Annotated[
        Period | None, option("--window", "The period (default monthly), or the one to change.")
    ] = None,
    add_window: Annotated[
        bool, option("--add-window", "Add --window to those that the budget has.")
    ] = False,
    warn_at: Annotated[
        str | None, option("--warn-at", "Warn at this share (default 0.75).", "SHARE")
    ] = None,
    crit_at: Annotated[
        str | None, option("--crit-at", "Alert at this share (default 0.95).", "SHARE")
    ] = None,
    workflow_id: Annotated[
        str | None, option("--workflow-id", "Count only this workflow; '' for all.", "ID")
    ] = None,
    agent_id: Annotated[
        str | None, option("--agent-id", "Count only this subagent; '' for all.", "ID")
    ] = None,
    tag: Annotated[
        str | None, option("--tag", "Count only work with this tag; '' for all.", "KEY=VALUE")
    ] = None,
    mode: Annotated[
        Mode | None, option("--mode", "Soft notifies; hard stops agents, once promoted.")
    ] = None,
    require: Annotated[
        Require | None, option("--require", "What a hard window is to do once it is spent.")
    ] = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.budgets.notes import cautions, summary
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
    said = f"{'Set' if changed else 'Nothing changed in'} {summary(budget)}"
    tell(Done(changed, budget.listed(), [said], cautions(budget)), as_json)


def unset_budget(
    name: NameArgument,
    window: Annotated[Period | None, option("--window", "Remove only this window.")] = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.budgets.notes import summary
    from ..settings import budget_edits

    left = budget_edits.unset_budget(name, window, actor="cli")
    gone = f"the {window} window. That leaves {summary(left)}" if left else f"budget {name}."
    tell(Done(True, left and left.listed(), [f"Removed {gone}"]), as_json)
