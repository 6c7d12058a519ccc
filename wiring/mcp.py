"""TokenOps' MCP server in each host's settings."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..settings import notes, paths, places, spool
from ..settings.errors import TokenOpsError
from . import launcher
from .clients import claude_desktop_dir, claude_state_file, cursor_dir
from .json_files import RECEIPTS_KEPT, Changes, Settings, edit_json, unusual

NAME = "tokenops"


class Host(NamedTuple):
    files: Callable[[], list[Path]]  # the first that exists is the one to edit, else the last
    section: str = "mcpServers"
    fixed: dict[str, Any] = {}  # what a new entry holds beside its command
    one_list: bool = False  # whether `command` holds the arguments too

    def file(self) -> Path:
        files = self.files()
        return next(filter(Path.exists, files), files[-1])


HOSTS = {
    "claude-code": Host(lambda: [claude_state_file()], fixed={"type": "stdio"}),
    "claude-desktop": Host(lambda: [claude_desktop_dir() / "claude_desktop_config.json"]),
    "codex": Host(lambda: [paths.codex_dir() / "config.toml"], "mcp_servers"),
    "cursor": Host(lambda: [cursor_dir() / "mcp.json"]),
    "gemini-cli": Host(lambda: [paths.gemini_dir() / "settings.json"]),
    "opencode": Host(
        lambda: [paths.opencode_config_dir() / f"opencode.{each}" for each in ("jsonc", "json")],
        "mcp",
        {"type": "local", "enabled": True},
        one_list=True,
    ),
}


def register(client: str, *, actor: str) -> None:
    """An entry of ours gets today's command, and keeps whatever the user added to it."""
    host, path = HOSTS[client], HOSTS[client].file()
    program, *arguments = _command()
    call: dict[str, Any] = {"command": program, "args": arguments}
    call = {"command": [program, *arguments]} if host.one_list else call

    def plan(settings: Settings) -> Changes:
        if not isinstance(servers := settings.get(host.section, {}), dict):
            raise unusual(path, host.section)
        if NAME not in servers:
            notes.write(_note(path), {"made": host.section not in settings}, RECEIPTS_KEPT)
            return {(host.section, NAME): host.fixed | call}
        if not _is_ours(servers[NAME]):
            raise TokenOpsError(
                f"{paths.tilde(path)} has another MCP server named {NAME}. Rename or remove it."
            )
        return {(host.section, NAME, key): value for key, value in call.items()}

    if edit_json(path, plan):
        spool.record_event("mcp_install", paths.tilde(path), actor)


def unregister(client: str, *, actor: str) -> None:
    host = HOSTS[client]
    for path in filter(Path.exists, host.files()):

        def plan(settings: Settings, path: Path = path) -> Changes:
            servers = settings.get(host.section)
            if not isinstance(servers, dict) or not _is_ours(servers.get(NAME)):
                return {}
            all_ours = len(servers) == 1 and notes.read(_note(path)).get("made")
            return {(host.section,) if all_ours else (host.section, NAME): None}

        if edit_json(path, plan):
            spool.record_event("mcp_uninstall", paths.tilde(path), actor)


def _command() -> list[str]:
    """Hosts pass on few variables, so a config that one of those names is named outright."""
    config = places.config_file()
    usual = config == places.home(".config", "tokenops", "config.yaml")
    return [*launcher.launcher(), *([] if usual else ["--config", config]), "serve"]


def _is_ours(entry: Any) -> bool:
    match entry:
        case {"command": str(program), "args": list(rest)} | {"command": [program, *rest]}:
            return "serve" in (launcher.our_arguments(shlex.join(map(str, [program, *rest]))) or ())
        case _:
            return False


def _note(path: Path) -> str:
    """Says whether the section is there only for our entry."""
    return places.data("wiring", "mcp", f"{notes.digest(str(path))}.json")
