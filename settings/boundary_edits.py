"""Move a boundary, or a budget's hard window, between shadow and enforce."""

from .budget_edits import set_budget
from .config import load_config
from .edits import edit_config, written_index
from .errors import UsageError
from .sections.boundaries import window_rule_name


def set_rule_stage(name: str, stage: str, *, actor: str) -> bool:
    """Whether that was a change."""
    config = load_config()
    for budget in config.budgets:
        for limit in budget.limits:
            if limit.mode == "hard" and window_rule_name(budget.name, limit.window) == name:
                given = {"window": limit.window, "stage": stage}
                return set_budget(budget.name, given, add_window=False, actor=actor)[1]
    if not (rule := next((each for each in config.boundaries if each.name == name), None)):
        raise UsageError(f"No boundary is named {name!r}. `tokenops boundaries status` lists them.")
    key = ("boundaries", written_index(("boundaries",), config.boundaries.index(rule)), "stage")
    return rule.stage != stage and bool(edit_config({key: stage}, actor=actor))
