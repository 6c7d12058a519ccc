"""What to tell someone who has just set a budget."""

from collections.abc import Iterator

from ...settings.config import load_config
from ...settings.sections.boundaries import window_rule_name
from ...settings.sections.budgets import Budget
from ..answer import opened
from .options import BudgetOptions
from .words import UNITS, amount, equivalent_command, scopes, unmatched_tag


def summary(budget: Budget) -> str:
    limits = ", ".join(
        f"{amount(getattr(limit, budget.limit_key), budget.basis)} {UNITS[budget.basis]} "
        f"{limit.window} ({limit.mode})"
        for limit in budget.limits
    )
    only = "".join(f"; {each}" for each in scopes(budget.workflow_id, budget.agent_id, budget.tag))
    thresholds = f"warning at {100 * budget.warn_at:g}%, critical at {100 * budget.crit_at:g}%"
    return f"{budget.name}: {limits}{only}; {thresholds}."


def cautions(budget: Budget) -> Iterator[str]:
    if budget.basis == "spend":
        yield from _billing(budget)
    yield from unmatched_tag(budget, load_config().allocation.rules)
    for limit in budget.limits:
        if limit.mode == "hard" and limit.stage == "shadow":
            yield (
                f"The hard {limit.window} window is in shadow, so it stops nothing until you run "
                f"`tokenops boundaries promote {window_rule_name(budget.name, limit.window)}`."
            )


def _billing(budget: Budget) -> Iterator[str]:
    with opened(("readings",), BudgetOptions().window()) as context:  # Codex names its plan there
        plans = context.run["current_plans"].collect()
    flat = " and ".join(plans.filter("covers")["display"].unique().sort())
    instead = f"To watch API value instead, run `{equivalent_command(budget.name)}`."
    if flat:
        yield (
            f"Usage that {flat} covers bills $0 and can never trip a dollar limit: only what is "
            f"billed by the token counts. {instead}"
        )
    elif plans.is_empty():
        yield (
            "No plan is bound, so what is billed may be unknown. Say how you pay with "
            f"`tokenops plan set PROVIDER PLAN`. {instead}"
        )
