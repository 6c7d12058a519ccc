from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ...settings.sections.boundaries import window_rule_name
from ..views.parts import note, table, title
from ..words import day_name, duration
from .standing import Budgets, BudgetWindow
from .words import amount, percent, scopes

STYLES = {"ok": "green", "warning": "yellow", "critical": "red", "exceeded": "bold red"}


def view(result: Budgets) -> Iterator[RenderableType]:
    if not result.budgets:
        yield "No budget is set. Add one with `tokenops budget set monthly --limit-usd 200`."
        return
    yield title("Budgets", f"calendar periods in {result.timezone}")
    rows = table("BUDGET", "WINDOW", ">USED", ">LIMIT", ">SHARE", "STATE", ">RESETS")
    named: set[str] = set()
    for row in result.budgets:
        share = "-" if row.used_percent is None else percent(row.used_percent)
        rows.add_row(
            "" if row.name in named else f"{row.name} ({row.basis})",
            row.window,
            amount(row.used, row.basis, row.left_out),
            amount(row.limit, row.basis),
            share + "+" * (row.used is not None and row.left_out > 0),
            Text(row.state, STYLES.get(row.state, "dim")),
            duration((row.resets_at - result.now).total_seconds()),
        )
        named.add(row.name)
    yield rows
    if notes := dict.fromkeys(line for row in result.budgets for line in _notes(row)):
        yield ""
        yield from map(note, notes)


def _notes(row: BudgetWindow) -> Iterator[str]:
    if only := scopes(row.workflow_id, row.agent_id, row.tag):
        yield f"{row.name}: counts only {' and '.join(only)}."
    if row.projected is not None:
        day = row.reaches_limit_on
        reached = f", reaching its limit on {day_name(day)}" if day else ""
        total = amount(row.projected, row.basis, row.left_out)
        yield f"{row.name}, {row.window}: heading for {total}{reached}."
    if row.mode == "hard":
        stage = "enforced by" if row.enforced else "in shadow as"
        rule = window_rule_name(row.name, row.window)
        yield f"{row.name}, {row.window}: hard ({row.require}), {stage} the boundary {rule}."
