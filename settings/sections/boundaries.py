"""Boundaries as the config holds them, and the plain rules that guards are given."""

import re
from typing import Any, NamedTuple

from msgspec import Struct

from .. import notes
from .budgets import Budget, Limit

ACTIONS = ("continue", "spend", "subagent_model", "model_route", "share")
NAME = "[a-z0-9_-]+"
COMPARISON = r"(?s)(<=|>=|==|<|>)?\s*(.*)"
AMOUNT = r"[0-9]+(\.[0-9]+)?"
PERCENT = r"100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?"


class Condition(NamedTuple):
    actions: tuple[str, ...]
    values: str  # a pattern
    example: str
    ordered: bool = True  # False where only == makes sense


CONDITIONS = {
    "session_cost_usd": Condition(("continue", "spend", "subagent_model"), AMOUNT, '">= 20"'),
    "plan_left_pct": Condition(
        ("continue", "subagent_model", "model_route"), PERCENT, 'a share up to 100, as in "< 5"'
    ),
    "budget_used_pct": Condition(("spend",), AMOUNT, '">= 90"'),
    "model_tier": Condition(
        ("subagent_model", "model_route"),
        "haiku|sonnet|opus",
        'haiku, sonnet or opus, as in "> sonnet"',
    ),
    "destination": Condition(("share",), "team|otel", "team or otel", ordered=False),
    "workflow_id": Condition(ACTIONS[:-1], "[^=!].*", '"== nightly-*"', ordered=False),
    "agent_id": Condition(ACTIONS[:-1], "[^=!].*", '"== *"', ordered=False),
}
QUALIFIERS = {"window": "plan_left_pct", "budget": "budget_used_pct"}
PLAN_WINDOWS = {"5h": 300, "week": 10_080}  # in minutes
FIGURE_DAYS = 33  # holds any local month so far


class Boundary(Struct, frozen=True, forbid_unknown_fields=True):
    """Its keys are plain text and checked here, so that each error can name the rule."""

    name: str
    action: str = ""
    when: dict[str, str] = {}
    require: str = ""
    stage: str = "shadow"

    def __post_init__(self) -> None:
        try:
            self._check()
        except ValueError as error:
            raise ValueError(f"in the rule {self.name!r}, {error}") from None

    def _check(self) -> None:
        _expect("the name", self.name, NAME, "a name of a-z, 0-9, _ and -")
        _expect("action", self.action, "|".join(ACTIONS), f"one of {', '.join(ACTIONS)}")
        needs = "allow, ask, deny or approver:ROLE"
        _expect("require", self.require, f"allow|ask|deny|approver:{NAME}", needs)
        _expect("stage", self.stage, "shadow|enforce", "shadow or enforce")
        for key, figure in QUALIFIERS.items():
            if key in self.when and figure not in self.when:
                raise ValueError(f"{key} says which {figure} is meant. Add that, or remove it.")
        if "window" in self.when:
            _expect("window", self.when["window"], "|".join(PLAN_WINDOWS), "5h or week")
        self.comparisons()

    def comparisons(self) -> list[tuple[str, str, float | str]]:
        return [self._compare(key) for key in self.when if key not in QUALIFIERS]

    def _compare(self, key: str) -> tuple[str, str, float | str]:
        if not (kind := CONDITIONS.get(key)) or self.action not in kind.actions:
            usable = [name for name, each in CONDITIONS.items() if self.action in each.actions]
            raise ValueError(f"{key} is no condition of {self.action}. Use {', '.join(usable)}.")
        [(sign, value), *_] = re.findall(COMPARISON, self.when[key])
        numeric = kind.values in (AMOUNT, PERCENT)
        # A bare number would mean ==, which a growing figure all but never meets.
        fits = bool(sign) if numeric else kind.ordered or sign in ("", "==")
        if not (fits and re.fullmatch(kind.values, value)):
            example = kind.example if kind.example[0] != '"' else f"a test such as {kind.example}"
            raise ValueError(f"{key} is {self.when[key]!r}. Give {example}.")
        return key, sign or "==", float(value) if numeric else value


def _expect(key: str, value: str, pattern: str, allowed: str) -> None:
    if not re.fullmatch(pattern, value):
        raise ValueError(f"{key} is {repr(value) if value else 'missing'}. Give {allowed}.")


def window_rule_name(budget: str, window: str) -> str:
    return f"budget-{budget}-{window}"


def check_rules(boundaries: list[Boundary], budgets: list[Budget]) -> None:
    names = [window_rule_name(budget.name, limit.window) for budget, limit in _hard(budgets)]
    for rule in boundaries:
        if rule.name in names:
            raise ValueError(f"two boundaries are named {rule.name!r}. Rename one.")
        names.append(rule.name)
        if (wanted := rule.when.get("budget")) and wanted not in [each.name for each in budgets]:
            raise ValueError(
                f"the rule {rule.name!r} watches the budget {wanted!r}, and there is none. "
                "Add the budget, or change the rule."
            )


def rule_of(boundary: Boundary, source: str = "config") -> dict[str, Any]:
    """A rule from the source `org` is named `org:<name>`, and so can stand in for no other."""
    return {
        "name": f"org:{boundary.name}" if source == "org" else boundary.name,
        "source": source,
        "action": boundary.action,
        "when": [list(each) for each in boundary.comparisons()],
        "require": boundary.require,
        "stage": boundary.stage,
        "minutes": PLAN_WINDOWS.get(boundary.when.get("window", "")),
        "budget": boundary.when.get("budget"),
        "period": None,
    }


def rules_of(boundaries: list[Boundary], budgets: list[Budget]) -> list[dict[str, Any]]:
    """Every source of rules. The strictest match wins, so one more source can only tighten."""
    from ..org_rules import held

    windows = (_window_rule(*each) for each in _hard(budgets))
    return [*map(rule_of, boundaries), *windows, *held().rules]


def needs_figures(boundaries: list[Boundary], budgets: list[Budget]) -> bool:
    """Whether a rule tests something that only the lake knows."""
    tested = {key for rule in rules_of(boundaries, budgets) for key, _, _ in rule["when"]}
    return not tested.isdisjoint(QUALIFIERS.values())


def compiled(boundaries: list[Boundary], budgets: list[Budget]) -> dict[str, Any]:
    rules = rules_of(boundaries, budgets)
    return {"rules": rules, "limits": _limits(budgets) if rules else []}


def _limits(budgets: list[Budget]) -> list[dict[str, Any]]:
    """Limits are kept apart from the amounts used, so that a new limit holds at once."""
    return [
        {
            "budget": str(budget.name),
            "period": limit.window,
            "limit": getattr(limit, budget.limit_key),
            "counted": counted_key(budget, limit.window),
        }
        for budget in budgets
        for limit in budget.limits
    ]


def counted_key(budget: Budget, window: str) -> str:
    return notes.digest(window, budget.basis, budget.workflow_id, budget.agent_id, budget.tag)


def _hard(budgets: list[Budget]) -> list[tuple[Budget, Limit]]:
    return [(each, limit) for each in budgets for limit in each.limits if limit.mode == "hard"]


def _window_rule(budget: Budget, limit: Limit) -> dict[str, Any]:
    """A budget for one workflow or subagent stops only that one."""
    scopes = {"workflow_id": budget.workflow_id, "agent_id": budget.agent_id}
    when = {"budget_used_pct": ">= 100", "budget": str(budget.name)}
    when |= {key: f"== {value}" for key, value in scopes.items() if value}
    name = window_rule_name(budget.name, limit.window)
    rule = rule_of(Boundary(name, "spend", when, limit.require, limit.stage), "budget")
    return rule | {"period": limit.window}
