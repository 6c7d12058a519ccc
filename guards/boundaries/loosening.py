"""Which of our own commands would loosen an enforced boundary. Tightening one is let through."""

from .figures import LAKE_FIGURES, watched
from .policy import binds, uses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REFUSED = {
    "approve": "approve its own steps",
    "boundaries demote": "demote a boundary",
    "hooks uninstall": "remove hooks",
    "uninstall": "uninstall TokenOps",
    "team admin approve": "approve a step",
    "team admin set-boundaries": "change the organisation's boundaries",
}
# The settings and commands that decide what a budget counts.
COUNTING_KEYS = (
    *("storage", "retention", "vendor_usage", "allocation"),
    *("timezone", "pricing", "plans", "plan_limits"),
)
COUNTING_COMMANDS = (
    *("lake forget", "lake sync", "plan set", "plan unset"),
    *("pricing set", "pricing alias"),
)
SWITCHES = ("--add-window", "--no-restart", "--no-color", "--demo", "--json", "--")
HARMLESS = ("--warn-at", "--crit-at", "--config", "--color", *SWITCHES)
TIGHTER = {("stage", "enforce"), ("require", "deny"), ("mode", "hard")}


def loosens(arguments: list[str], compiled: "dict[str, Any]") -> str | None:
    words, options = _parsed(arguments)
    if "--help" in options or "-h" in options:
        return None
    command, rest = " ".join(words[:2]), words[2:]
    if what := next(filter(None, (REFUSED.get(" ".join(words[:n])) for n in (1, 2, 3))), None):
        return what
    enforced = [rule for rule in compiled["rules"] if binds(rule)]
    governed = any(rule["source"] == "org" for rule in enforced)
    if governed and command == "team leave":
        return "leave the team that set it"
    held = [
        limit
        for rule in enforced
        if uses(rule, "budget_used_pct")
        for limit in watched(rule, compiled["limits"])
    ]
    if command in ("config set", "config unset") and rest:
        key = rest[0].strip().replace("[", ".").replace("]", "").split(".")
        counted = key[0] in COUNTING_KEYS and any(uses(rule, *LAKE_FIGURES) for rule in enforced)
        limiting = key[0] == "boundaries" or (key[0] == "budgets" and held)
        moving = governed and key in (["team"], ["team", "state_path"])
        if counted or moving or (limiting and not _tightens(key, rest[1:], compiled)):
            return f"loosen it by changing {key[0]} in the config"
    if command in ("budget set", "budget unset") and rest:
        own = [limit for limit in held if limit["budget"] == rest[0].strip()]
        if own and _loosens_budget(words[1], options, own, compiled):
            return f"loosen the budget {own[0]['budget']}"
    return "change what a budget counts" if held and command in COUNTING_COMMANDS else None


def _parsed(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    words: list[str] = []
    options: dict[str, str] = {}
    rest = iter(arguments)
    for word in rest:
        name, assigns, value = word.partition("=")
        if not word.startswith("-"):
            words.append(word)
        elif assigns or name in (*SWITCHES, "--help", "-h"):
            options[name] = value
        else:
            options[name] = next(rest, "")
    return words, options


def _tightens(key: list[str], value: list[str], compiled: "dict[str, Any]") -> bool:
    """A stricter word for one key, or a whole rule after the last."""
    if value and (key[-1], value[0]) in TIGHTER:
        return True
    written = sum(rule["source"] == "config" for rule in compiled["rules"])
    return bool(value) and key == ["boundaries", str(written)]


def _loosens_budget(
    verb: str, options: dict[str, str], held: "list[Any]", compiled: "dict[str, Any]"
) -> bool:
    """`held` has the budget's windows that an enforced rule watches."""
    given = {name: value.lower() for name, value in options.items() if name not in HARMLESS}
    window = given.pop("--window", None)
    periods = [each["period"] for each in compiled["limits"] if each["budget"] == held[0]["budget"]]
    if verb == "set" and window not in (None, *periods) and "--add-window" not in options:
        return True  # it would move the window
    limits = [each["limit"] for each in held if window in (None, each["period"])]
    if verb == "unset":
        return bool(limits)
    for name, value in given.items():
        if name in ("--limit-usd", "--limit-tokens"):
            if limits and not (_is_amount(value) and float(value) <= min(limits)):
                return True
        elif (name[2:], value) not in TIGHTER and (limits or name not in ("--mode", "--require")):
            return True
    return False


def _is_amount(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()
