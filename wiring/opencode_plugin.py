"""opencode has no list of hooks, so ours are one generated plugin. One line of it is its data."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from ..settings import daemon, paths
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from . import launcher
from .hook_table import COMMANDS, EVENTS, TIMEOUT_SECONDS, Entry, arguments, budget_in

TEMPLATE = Path(__file__).with_suffix(".js")
OURS = re.compile(rb"\A// Written by TokenOps .*?^const WIRED = ([^\n]*);\r?$", re.S | re.M)


class _Wired(msgspec.Struct):
    launcher: list[str]
    hooks: dict[str, list[str]]  # each one's arguments


def file(client: str = "opencode") -> Path:
    return paths.opencode_config_dir() / "plugins/tokenops-read-guard.ts"


def entries(client: str) -> list[Entry]:
    if not (wired := _wired()):
        return []
    return [
        Entry(hook, event, wired.launcher[0], budget_in(words))
        for hook, words in wired.hooks.items()
        for event in EVENTS[client].get(hook, ())
    ]


def add(client: str, hooks: Collection[str], budget: float | None) -> bool:
    if not (wired := _wired()) and file().exists():
        raise TokenOpsError(
            f"TokenOps did not write {paths.tilde(file())}. Move or delete it, and try again."
        )
    added = {hook: arguments(hook, client, budget) for hook in hooks}
    return _write(_Wired(launcher.launcher(), (wired.hooks if wired else {}) | added))


def remove(client: str, hooks: Collection[str]) -> bool:
    if not (wired := _wired()) or wired.hooks.keys().isdisjoint(hooks):
        return False
    if left := {hook: words for hook, words in wired.hooks.items() if hook not in hooks}:
        return _write(_Wired(wired.launcher, left))
    file().unlink()
    with suppress(OSError):  # it holds other plugins
        file().parent.rmdir()
    return True


def renew() -> bool:
    """Rewrite a plugin of another version, keeping its hooks, program and budget."""
    return bool(wired := _wired()) and _write(wired)


def _wired() -> _Wired | None:
    """None unless the file is there and ours."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        if found := OURS.match(file().read_bytes()):
            wired = msgspec.json.decode(found[1], type=_Wired)
            return wired if wired.launcher else None
    return None


def _write(wired: _Wired) -> bool:
    hooks = {hook: wired.hooks[hook] for hook in COMMANDS if hook in wired.hooks}
    data = json.dumps({"launcher": wired.launcher, "hooks": hooks, "timeout": TIMEOUT_SECONDS})
    text = TEMPLATE.read_text("utf-8").replace("$VERSION", daemon.build())
    plugin = text.replace("$WIRED", data).encode()
    if changed := not file().exists() or file().read_bytes() != plugin:
        write_file(file(), plugin)
    return changed
