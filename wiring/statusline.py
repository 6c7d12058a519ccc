"""TokenOps' status line in Claude Code's settings.

The user's own command travels inside ours, after `--wrap`, so the file alone can restore it.
"""

from typing import Any

from ..settings import paths, spool
from ..settings.edits import edit_config
from . import launcher
from .hooks import command_of, status_line_arguments
from .json_files import Changes, Settings, edit_json, read_json, unusual
from .json_text import Key

MAIN, SUBAGENTS = "statusLine", "subagentStatusLine"
REDRAW_SECONDS = 30  # an idle line still has to count down, and to show a reset


def install(*, subagents: bool, actor: str, remember: bool = True) -> bool:
    """False if it was there already. The config is changed only if the settings can be."""

    def plan(settings: Settings) -> Changes:
        changes = _installing(settings, subagents)
        if remember:
            edit_config({"statusline.enabled": True}, actor=actor)
        return changes

    return _audited("statusline_install", actor, edit_json(paths.claude_settings(), plan))


def uninstall(*, actor: str) -> bool:
    """False if it was not there. Either way the wish is remembered."""
    changed = remove(actor=actor)
    edit_config({"statusline.enabled": False}, actor=actor)
    return changed


def remove(*, actor: str) -> bool:
    """Leaves the config alone, so that a later `init` puts it back."""
    return _audited("statusline_uninstall", actor, edit_json(paths.claude_settings(), _removing))


def installed() -> dict[str, list[str]]:
    """The arguments of each entry that is ours."""
    settings = read_json(paths.claude_settings())
    found = {name: status_line_arguments(settings.get(name)) for name in (MAIN, SUBAGENTS)}
    return {name: ours for name, ours in found.items() if ours}


def _audited(kind: str, actor: str, changed: bool) -> bool:
    if changed:
        spool.record_event(kind, paths.tilde(paths.claude_settings()), actor)
    return changed


def _installing(settings: Settings, subagents: bool) -> Changes:
    plain = {"type": "command", "command": launcher.command("statusline")}
    changes: dict[Key, Any] = {}
    if MAIN not in settings:
        changes[MAIN,] = plain | {"refreshInterval": REDRAW_SECONDS}
    elif (theirs := command_of(settings[MAIN])) is None or settings[MAIN].get("type") != "command":
        raise unusual(paths.claude_settings(), MAIN)
    else:
        arguments = status_line_arguments(settings[MAIN]) or ["statusline", "--wrap", theirs]
        changes[MAIN, "command"] = launcher.command(*arguments)
    if status_line_arguments(settings.get(SUBAGENTS)):
        changes[SUBAGENTS, "command"] = plain["command"]
    elif subagents and SUBAGENTS not in settings:
        changes[SUBAGENTS,] = plain
    return changes


def _removing(settings: Settings) -> Changes:
    changes: dict[Key, Any] = {}
    for name in (SUBAGENTS, MAIN):
        ours = status_line_arguments(settings.get(name)) or []
        if "--wrap" in ours[:-1]:
            changes[name, "command"] = ours[ours.index("--wrap") + 1]
        elif ours:
            changes[name,] = None
    return changes
