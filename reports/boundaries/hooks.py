"""Which agents lack a hook that a boundary needs."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ...guards.boundaries.hook import HOOK_ACTIONS
from ...guards.boundaries.policy import uses
from ...settings.config import Config
from ...settings.errors import TokenOpsError
from ...settings.sections import boundaries
from ...wiring import hooks
from ...wiring.clients import CLIENTS, installed_clients
from ...wiring.hook_table import BOUNDARY, COACH, EVENTS

if TYPE_CHECKING:
    from ...guards.boundaries.policy import Rule


def hook_rules(config: Config) -> "list[Rule]":
    """Those that only the boundary hook can apply, hard budget windows included."""
    rules = boundaries.compiled(config.boundaries, config.budgets)["rules"]
    return [rule for rule in rules if rule["action"] in HOOK_ACTIONS]


def unhooked(config: Config) -> Iterator[tuple[str, list[str], str]]:
    """An agent's name, the rules that it does not meet, and what to do about it."""
    rules = hook_rules(config)
    for client, armed in armed_hooks().items() if rules else ():
        names: dict[str, list[str]] = {}
        for rule in rules:
            if fix := hook_gap(rule, client, armed):
                names.setdefault(fix, []).append(rule["name"])
        yield from ((CLIENTS[client].label, each, fix) for fix, each in names.items())


def armed_hooks() -> dict[str, dict[str, bool]]:
    """Each installed client's hooks, and whether it will run each."""
    clients = [each for each in installed_clients() if BOUNDARY in EVENTS.get(each, ())]
    return {client: _armed(client) for client in clients or ["claude-code"]}


def hook_gap(rule: "Rule", client: str, armed: dict[str, bool]) -> str | None:
    for hook in (BOUNDARY, *[COACH] * uses(rule, "session_cost_usd")):
        if hook not in armed:
            return f"run `tokenops hooks install --{hook} --client {client}`"
        if not armed[hook]:
            return f"trust the {hook} hook with `/hooks` in {CLIENTS[client].label}"
    return None


def _armed(client: str) -> dict[str, bool]:
    with suppress(TokenOpsError, OSError):
        return {entry.hook: entry.trusted is not False for entry in hooks.status(client)}
    return {}
