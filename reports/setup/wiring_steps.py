"""All that TokenOps puts into other programs' files: `init` walks down, `uninstall` back up."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ...coach import compaction
from ...settings import notes
from ...settings.config import load_config
from ...settings.errors import TokenOpsError
from ...settings.paths import claude_settings, tilde
from ...wiring import desktop, folders, hooks, mcp, service, statusline
from ...wiring.clients import installed_clients
from ...wiring.hook_table import BOUNDARY, EVENTS
from ...wiring.service_units import MANAGERS
from ..boundaries.hooks import hook_rules
from ..private import Private

ACTOR = "cli"
DAEMON = "daemon"
Action = Literal["created", "changed", "removed"]


class Step(NamedTuple):
    name: str
    client: str | None  # it is put in only where this one is installed
    files: Callable[[], Iterable[Path]]  # all that it may change
    put: Callable[[], list[str] | None] | None  # returns what to tell the user
    take: Callable[[], object]


@dataclass(frozen=True, slots=True)
class Edit:
    file: Private[str]
    action: Action
    steps: list[str]


@dataclass(frozen=True, slots=True)
class Walk:
    edits: list[Edit] = field(default_factory=list[Edit])
    notices: list[str] = field(default_factory=list[str])
    refusals: list[str] = field(default_factory=list[str])


def _put_hooks(client: str) -> list[str]:
    wanted = set(hooks.COACHING) & set(hooks.supported(client))
    if hook_rules(load_config()):
        wanted.add(BOUNDARY)
    change = hooks.install(wanted, client, actor=ACTOR)
    return [each for each in change.notices if change.changed or each == hooks.UNTRUSTED]


def _put_status_line() -> list[str] | None:
    if not load_config().statusline.enabled:
        return ["The status line stays off until `tokenops statusline install`."]
    statusline.install(subagents=False, actor=ACTOR, remember=False)
    return None


def _put_compaction() -> None:
    _raise_failures(compaction.follow(load_config(), actor=ACTOR))


def _take_compaction() -> None:
    _raise_failures(compaction.restore(actor=ACTOR))


def _raise_failures(done: list[compaction.Compaction]) -> None:
    if reasons := [each.reason or "" for each in done if each.state == "failed"]:
        raise TokenOpsError("\n".join(reasons))


def _put_daemon() -> None:
    service.install(actor=ACTOR)


STEPS = (
    *(
        Step(
            "MCP server",
            client,
            host.files,
            partial(mcp.register, client, actor=ACTOR),
            partial(mcp.unregister, client, actor=ACTOR),
        )
        for client, host in mcp.HOSTS.items()
    ),
    Step(
        "status line",
        "claude-code",
        lambda: [claude_settings()],
        _put_status_line,
        partial(statusline.remove, actor=ACTOR),
    ),
    *(
        Step(
            "hooks",
            client,
            lambda client=client: [hooks.hooks_file(client)],
            partial(_put_hooks, client),
            partial(hooks.uninstall, hooks.HOOKS, client, actor=ACTOR),
        )
        for client in EVENTS
    ),
    Step(
        "compaction",
        None,
        lambda: [file() for file, _, _ in compaction.CLIENTS.values()],
        _put_compaction,
        _take_compaction,
    ),
    Step(
        "tray icon",
        None,
        lambda: [desktop.login_file()],
        None,  # the icon's own menu does that
        partial(desktop.launch_at_login, False),
    ),
    Step(
        DAEMON,
        None,
        lambda: [service.manager().file()] if sys.platform in MANAGERS else [],
        _put_daemon,
        partial(service.uninstall, actor=ACTOR),
    ),
)


def wire(without: Iterable[str] = ()) -> Walk:
    clients = (None, *installed_clients())
    steps = [step for step in STEPS if step.client in clients and step.name not in without]
    missing = folders.missing_above(file for step in steps for file in step.files())
    try:
        return _walk((step, step.put) for step in steps if step.put)
    finally:
        folders.remember(missing)


def unwire() -> Walk:
    """Also of clients that are gone. Folders stay until every step has gone through."""
    walk = _walk((step, step.take) for step in reversed(STEPS))
    if not walk.refusals:
        folders.remove_empty()
    return walk


def can_supervise() -> bool:
    """Containers, and most CI machines, run no service manager for the user."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return sys.platform == "darwin" or bool(runtime and Path(runtime, "systemd").is_dir())


def _walk(steps: Iterable[tuple[Step, Callable[[], object]]]) -> Walk:
    """A step that fails costs only itself. What changed is read from the files."""
    walk = Walk()
    first: dict[Path, bytes | None] = {}  # what each changed file held before any step
    changed_by: dict[Path, list[str]] = {}
    for step, act in steps:
        before = {file: _content(file) for file in step.files()}
        try:
            said = act()
            walk.notices.extend(said if isinstance(said, list) else ())
        except (TokenOpsError, OSError) as error:
            lines = _told(error).split("\n")
            walk.refusals.extend(line for line in lines if line not in walk.refusals)
        for file, content in before.items():
            if _content(file) != content:
                first.setdefault(file, content)
                changed_by.setdefault(file, []).append(step.name)
    for file, names in changed_by.items():
        action = "created" if first[file] is None else "changed" if file.exists() else "removed"
        walk.edits.append(Edit(tilde(file), action, names))
    return walk


def _content(file: Path) -> bytes | None:
    return notes.content(str(file)) if os.path.exists(file) else None


def _told(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{tilde(error.filename or 'A file')}: {error.strerror}."
    return str(error)
