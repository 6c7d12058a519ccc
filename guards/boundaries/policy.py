"""Which boundaries a step crosses. Pure: rules and figures in, matches out."""

import operator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Rule = dict[str, Any]  # as settings/sections/boundaries.py compiles it
    Reader = Callable[[str, Rule], Any]  # a condition's figure; None when it cannot be read

STRICTEST_FIRST = ("deny", "approver", "ask", "allow")
TIERS = ("haiku", "sonnet", "opus")
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS["=="] = operator.eq
IDS = ("workflow_id", "agent_id")  # empty outside a workflow or a subagent
STEPS = {"subagent_model": "new subagent", "model_route": "route", "share": "upload and export"}
WORDS = {
    "session_cost_usd": ("the session's cost", "${:,.2f}"),
    "plan_left_pct": ("the plan's share left", "{:.4g}%"),
    "budget_used_pct": ("the budget's share used", "{:,.1f}%"),
    "model_tier": ("the model's tier", "{}"),
    "destination": ("the destination", "{}"),
    "workflow_id": ("the workflow", "{}"),
    "agent_id": ("the subagent", "{}"),
}


class Floor(float):
    """A figure that is at least this much: enough to be past a line, never to be under one."""


def holds(key: str, figure: "Any", sign: str, value: "Any") -> bool | None:
    """None when the figure cannot say."""
    if figure is None:
        return None
    if key in IDS:
        return bool(figure) and _fits(figure, value)
    if key == "model_tier":
        figure, value = TIERS.index(figure), TIERS.index(value)
    if isinstance(figure, Floor):
        settled = figure >= value if sign in ("<", ">=") else figure > value
        return sign[0] == ">" if settled else None
    return SIGNS[sign](figure, value)


def weigh(
    rules: "list[Rule]", actions: "tuple[str, ...]", read: "Reader"
) -> "tuple[list[tuple[Rule, dict[str, Any]]], list[tuple[Rule, str]]]":
    """The rules that match, strictest first, with their figures; and those that hang on a figure
    that cannot be read, with its name."""
    matches: list[tuple[Rule, dict[str, Any]]] = []
    undecided: list[tuple[Rule, str]] = []
    for rule in sorted((rule for rule in rules if rule["action"] in actions), key=strictness):
        figures = {key: read(key, rule) for key, _, _ in rule["when"]}
        found = {key: holds(key, figures[key], sign, value) for key, sign, value in rule["when"]}
        if all(found.values()):
            matches.append((rule, figures))
        elif False not in found.values():
            undecided.append((rule, next(key for key in found if found[key] is None)))
    return matches, undecided


def strictness(rule: "Rule") -> int:
    return STRICTEST_FIRST.index(rule["require"].partition(":")[0])


def binds(rule: "Rule") -> bool:
    return rule["stage"] == "enforce" and rule["require"] != "allow"


def remote_role(rule: "Rule") -> str | None:
    """The role that answers an organisation's rule, which nobody can approve on this machine."""
    return (rule["source"] == "org" and rule["require"].partition(":")[2]) or None


def uses(rule: "Rule", *keys: str) -> bool:
    return any(key in keys for key, _, _ in rule["when"])


def crossed(rule: "Rule", figures: "dict[str, Any]") -> str:
    """As in: the session's cost is $23.10 (>= $20.00)."""
    parts: list[str] = []
    for key, sign, value in rule["when"]:
        name, shape = WORDS[key]
        line = "" if figures[key] == value else f" ({sign} {shape.format(value)})"
        parts.append(f"{name} is {shape.format(figures[key])}{line}")
    return " and ".join(parts) or f"it covers every {STEPS.get(rule['action'], 'tool call')}"


def _fits(text: str, pattern: str) -> bool:
    if "*" not in pattern:
        return text == pattern
    import re

    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text))
