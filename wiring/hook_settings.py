"""Our entries among the hooks in the JSON settings of Claude Code, Codex and Cursor.

The first two list an event's entries in groups that share a matcher. Cursor lists them directly.
"""

import hashlib
import json
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..settings import paths
from . import launcher
from .clients import codex_config, cursor_dir
from .hook_table import COMMANDS, EVENTS, TIMEOUT_SECONDS, Entry, arguments, budget_in
from .json_files import Changes, Settings, before_our_edits, edit_json, read_json, unusual
from .json_text import Key

# A program that is gone, or too old for the command, can exit 2, which would refuse the call.
CARRY_ON, CURSOR_CARRY_ON = " || exit 0", " || echo {}"  # Cursor wants JSON in any case
HOOK_OF = {command: hook for hook, command in COMMANDS.items()}


class _Found(NamedTuple):
    key: Key
    matcher: Any
    handler: Settings
    entry: Entry


def file(client: str) -> Path:
    return {
        "claude-code": paths.claude_settings(),
        "codex": paths.codex_dir() / "hooks.json",
        "cursor": cursor_dir() / "hooks.json",
    }[client]


def entries(client: str) -> list[Entry]:
    found = _ours(read_json(file(client)))
    return [
        each.entry._replace(trusted=_trusted(each) if client == "codex" else None) for each in found
    ]


def add(client: str, hooks: Collection[str], budget: float | None) -> bool:
    """An entry that is there keeps its place, by which Codex knows what it has trusted."""

    def plan(settings: Settings) -> Changes:
        wanted = {(hook, event) for hook in hooks for event in EVENTS[client][hook]}
        changes: dict[Key, Any] = {}
        if client == "cursor" and "version" not in settings:
            changes["version",] = 1
        surplus: list[Key] = []
        for key, matcher, handler, (hook, event, *_) in _ours(settings):
            fits = (hook, event) in wanted and matcher == EVENTS[client][hook][event]
            if fits and "args" not in handler:
                wanted.remove((hook, event))
                changes[*key, "command"] = _command(client, hook, budget)
            elif hook in hooks:
                surplus.append(key)
        sizes = _sizes(client, settings)
        for hook in hooks:
            for event in (each for each in EVENTS[client][hook] if (hook, each) in wanted):
                place = sizes.get(event, 0)
                sizes[event] = place + 1
                changes["hooks", event, place] = _new(client, hook, event, budget)
        return changes | _removal(settings, surplus, {"hooks": sizes})

    return edit_json(file(client), plan)


def remove(client: str, hooks: Collection[str]) -> bool:
    def plan(settings: Settings) -> Changes:
        least = {"version": 1, "hooks": {}} if client == "cursor" else {}
        earlier = before_our_edits(file(client))
        kept = least if earlier is None else earlier
        ours = [each.key for each in _ours(settings) if each.entry.hook in hooks]
        changes = _removal(settings, ours, kept)
        if client == "cursor" and ("hooks",) in changes and "version" not in kept:
            changes["version",] = None
        return changes

    return file(client).exists() and edit_json(file(client), plan)


def _command(client: str, hook: str, budget: float | None) -> str:
    ending = CURSOR_CARRY_ON if client == "cursor" else CARRY_ON
    return launcher.command(*arguments(hook, client, budget)) + ending


def _new(client: str, hook: str, event: str, budget: float | None) -> Settings:
    handler = {"command": _command(client, hook, budget), "timeout": TIMEOUT_SECONDS}
    if client == "cursor":
        return handler
    matcher = EVENTS[client][hook][event]
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [{"type": "command", **handler}]}


def _sizes(client: str, settings: Settings) -> dict[str, int]:
    """How many members each event has."""
    if not isinstance(events := settings.get("hooks", {}), dict):
        raise unusual(file(client), "hooks")
    return {name: len(listed) for name, listed in events.items() if isinstance(listed, list)}


def _removal(settings: Settings, keys: list[Key], kept: Settings) -> dict[Key, Any]:
    """Take the entries out, last first, with each parent that they leave empty and `kept` lacks."""
    gone = set(keys)

    def empties(parent: Key) -> bool:
        members = reduce(getitem, parent, cast(Any, settings))
        return all((*parent, at) in gone for at in range(len(members)))

    for group in {key[:3] for key in keys if len(key) > 3}:
        if empties((*group, "hooks")):
            gone.add(group)
    for event in {key[1] for key in keys} - set(kept.get("hooks") or ()):
        if empties(("hooks", event)):
            gone.add(("hooks", event))
    if gone and "hooks" not in kept and all(("hooks", each) in gone for each in settings["hooks"]):
        gone.add(("hooks",))
    return dict.fromkeys(sorted(gone, reverse=True))


def _ours(settings: Settings) -> Iterator[_Found]:
    events = settings.get("hooks")
    for event, listed in events.items() if isinstance(events, dict) else ():
        for at, member in _objects(listed):
            key = ("hooks", event, at)
            grouped = [((*key, "hooks", n), each) for n, each in _objects(member.get("hooks"))]
            for place, handler in grouped or [(key, member)]:
                if entry := _entry(event, handler):
                    yield _Found(place, member.get("matcher"), handler, entry)


def _objects(listed: Any) -> list[tuple[int, Settings]]:
    members = enumerate(listed) if isinstance(listed, list) else ()
    return [(at, each) for at, each in members if isinstance(each, dict)]


def _entry(event: str, handler: Settings) -> Entry | None:
    command = str(handler.get("command")).removesuffix(CARRY_ON).removesuffix(CURSOR_CARRY_ON)
    words = launcher.our_arguments(command)
    if words == [] and isinstance(handler.get("args"), list):
        words = list(map(str, handler["args"]))
    if not words or words[0] not in HOOK_OF:
        return None
    return Entry(HOOK_OF[words[0]], event, shlex.split(command)[0], budget_in(words))


def _trust_record(found: _Found) -> tuple[str, str]:
    """The name and the hash under which Codex's config records that an entry is trusted."""
    event = re.sub(r"\B(?=[A-Z])", "_", found.entry.event).lower()
    handler = {"async": False, "timeout": 600} | found.handler
    definition = {"event_name": event, "hooks": [handler]}
    definition |= {"matcher": found.matcher} if found.matcher else {}
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    name = f"{file('codex')}:{event}:{found.key[2]}:{found.key[-1]}"
    return name, f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _trusted(found: _Found) -> bool:
    name, digest = _trust_record(found)
    with suppress(LookupError, TypeError):
        return codex_config()["hooks"]["state"][name]["trusted_hash"] == digest
    return False
