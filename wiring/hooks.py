"""Install and remove hooks, and say what the agents call. Quick to import, as reports ask."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..settings import notes, paths, places, spool
from ..settings.errors import TokenOpsError, UsageError
from . import launcher
from .hook_table import BOUNDARY, COACH, EVENTS, HOOKS, LIMITS, REFUSALS, Entry

OUR_HOOK = re.compile(r"tokenops\b.*?\b(read-guard|route-guard)\b")
COACHING = tuple(hook for hook in HOOKS if hook != BOUNDARY)
UNTRUSTED = (
    "Not armed yet: Codex runs no untrusted hook, and does not say so. "
    "Open `/hooks` there, and trust the entries of tokenops."
)


class Change(NamedTuple):
    client: str
    file: Path
    hooks: list[str]  # those that are now installed, or now gone
    changed: bool
    notices: list[str]
    error: str | None = None  # only from `install_everywhere`, which goes on to the next client


def supported(client: str) -> list[str]:
    return [hook for hook in EVENTS[client] if (client, hook) not in REFUSALS]


def hooks_file(client: str) -> Path:
    return _store(client).file(client)


def status(client: str) -> list[Entry]:
    """Our entries, in the order of `HOOKS`."""
    return sorted(_store(client).entries(client), key=lambda entry: HOOKS.index(entry.hook))


def install(
    hooks: Collection[str],
    client: str,
    budget: float | None = None,
    *,
    shell_reads: bool = False,
    actor: str = "cli",
) -> Change:
    """All of them or none. No budget keeps the one that is there, and 0 removes it."""
    there = status(client)
    hooks = [hook for hook in HOOKS if hook in hooks]
    for hook in hooks:
        chosen = shell_reads or any(entry.hook == hook for entry in there)
        if (why := REFUSALS.get((client, hook))) and not (chosen and hook in EVENTS[client]):
            raise TokenOpsError(f"The {hook.replace('-', ' ')} was not installed. {why}")
    if budget is None:
        budget = next((entry.budget for entry in there if entry.hook == COACH), None)
    changed = _store(client).add(client, hooks, budget)
    notices = sorted({LIMITS[client, hook] for hook in hooks if (client, hook) in LIMITS})
    if any(entry.trusted is False for entry in status(client)):
        notices.append(UNTRUSTED)
    if changed and client == "opencode":
        notices.append("Restart opencode to load the plugin.")
    return _audited(
        "hooks_install", actor, Change(client, hooks_file(client), hooks, changed, notices)
    )


def uninstall(hooks: Collection[str], client: str, *, actor: str = "cli") -> Change:
    there = {entry.hook for entry in status(client)}
    gone = [hook for hook in HOOKS if hook in hooks and hook in there]
    changed = bool(gone) and _store(client).remove(client, gone)
    notices = [UNTRUSTED] if changed and any(e.trusted is False for e in status(client)) else []
    return _audited(
        "hooks_uninstall", actor, Change(client, hooks_file(client), gone, changed, notices)
    )


def install_everywhere(hooks: Collection[str] = COACHING, *, actor: str = "cli") -> list[Change]:
    """On each installed client, as far as it supports them."""
    from .clients import installed_clients

    changes: list[Change] = []
    for client in (client for client in installed_clients() if client in EVENTS):
        try:
            changes.append(install(set(hooks) & set(supported(client)), client, actor=actor))
        except (TokenOpsError, OSError) as error:
            changes.append(Change(client, hooks_file(client), [], False, [], str(error)))
    return changes


def _audited(kind: str, actor: str, change: Change) -> Change:
    if change.changed:
        spool.record_event(kind, paths.tilde(change.file), actor, hooks=change.hooks)
    return change


def _store(client: str) -> ModuleType:
    """Both have `file`, `entries`, `add` and `remove`."""
    from . import hook_settings, opencode_plugin

    if client not in EVENTS:
        raise UsageError(f"{client!r} has no hooks. Choose from {', '.join(EVENTS)}.")
    return opencode_plugin if client == "opencode" else hook_settings


def installed_hooks() -> frozenset[str]:
    """The guards that Claude Code's settings call."""
    return frozenset(OUR_HOOK.findall(json.dumps(_setting("hooks"))))


def status_line_installed() -> bool:
    return bool(status_line_arguments(_setting("statusLine")))


def status_line_arguments(entry: Any) -> list[str] | None:
    """None unless the entry is ours."""
    arguments = launcher.our_arguments(command_of(entry) or "")
    return arguments if arguments and arguments[0] == "statusline" else None


def command_of(entry: Any) -> str | None:
    command = entry.get("command") if isinstance(entry, dict) else None
    return command if isinstance(command, str) else None


def _setting(key: str) -> Any:
    return notes.read(places.claude_settings()).get(key)
