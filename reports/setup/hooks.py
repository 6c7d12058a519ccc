"""Which of our hooks a client runs, and whether they can work."""

import os
import shutil
from dataclasses import dataclass
from typing import Literal

from ...settings.errors import TokenOpsError
from ...settings.paths import tilde
from ...wiring import hooks, launcher
from ...wiring.hook_table import EVENTS, HOOKS, REFUSALS, Entry
from ..private import Private

State = Literal[
    "installed",
    "not installed",
    "not supported",
    "program missing",
    "other program",
    "incomplete",
    "not trusted",
]


@dataclass(frozen=True, slots=True)
class Hook:
    hook: str
    state: State
    events: list[str]
    programs: Private[list[str]]
    budget_usd: float | None
    note: str | None  # why it does not work, and the fix


@dataclass(frozen=True, slots=True)
class Hooks:
    client: str
    file: Private[str]
    hooks: list[Hook]
    other_clients: list[str]  # that have hooks of ours too


def build(client: str) -> Hooks:
    entries = hooks.status(client)
    found = [_hook(client, name, entries) for name in HOOKS]
    others = [each for each in EVENTS if each != client and _has_hooks(each)]
    return Hooks(client, tilde(hooks.hooks_file(client)), found, others)


def _has_hooks(client: str) -> bool:
    try:
        return bool(hooks.status(client))
    except (TokenOpsError, OSError):  # its own status says why
        return False


def _hook(client: str, name: str, of_client: list[Entry]) -> Hook:
    entries = [entry for entry in of_client if entry.hook == name]
    events = [entry.event for entry in entries]
    programs = sorted({entry.program for entry in entries})
    state, note = _state(client, name, entries)
    return Hook(name, state, events, programs, entries[0].budget if entries else None, note)


def _state(client: str, name: str, entries: list[Entry]) -> tuple[State, str | None]:
    if not entries:
        why = REFUSALS.get((client, name))
        return "not supported" if why else "not installed", why
    fix = f"Run `tokenops hooks install --{name} --client {client}`."
    programs = [shutil.which(entry.program) for entry in entries]
    if not all(programs):
        return "program missing", f"Its program is gone, so it does nothing. {fix}"
    if not all(os.path.samefile(each, launcher.launcher()[0]) for each in filter(None, programs)):
        return "other program", f"It calls a different binary than the one you ran. {fix}"
    if sorted(entry.event for entry in entries) != sorted(EVENTS[client].get(name, ())):
        return "incomplete", f"Its events are not those of this version. {fix}"
    if any(entry.trusted is False for entry in entries):
        return "not trusted", hooks.UNTRUSTED
    return "installed", None
