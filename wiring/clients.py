"""Which clients are installed, judged by their files and the environment alone."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..settings import notes, paths


class Client(NamedTuple):
    id: str
    label: str
    program: str | None  # its name on PATH
    places: Callable[[], list[Path]]  # what it makes when it first runs

    def evidence(self) -> Path | None:
        """Its folder or, if it has never run, its program. None when it is not installed."""
        found = next(filter(os.path.exists, self.places()), None)
        found = found or (self.program and shutil.which(self.program))
        return Path(found) if found else None


def claude_state_file() -> Path:
    return paths.from_env("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def claude_desktop_dir() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Claude"
    if sys.platform == "win32":
        return paths.roaming_dir() / "Claude"
    return paths.config_home() / "Claude"


def codex_config() -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    if not (content := notes.content(str(paths.codex_dir() / "config.toml"))):
        return {}
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError:
        return {}


def cursor_dir() -> Path:
    return Path.home() / ".cursor"


CLIENTS = {
    client.id: client
    for client in (
        Client(
            "claude-code",
            "Claude Code",
            "claude",
            lambda: [paths.claude_dir(), claude_state_file()],
        ),
        Client("claude-desktop", "Claude Desktop", None, lambda: [claude_desktop_dir()]),
        Client("codex", "Codex", "codex", lambda: [paths.codex_dir()]),
        Client("cursor", "Cursor", "cursor", lambda: [cursor_dir()]),
        Client("gemini-cli", "Gemini CLI", "gemini", lambda: [paths.gemini_dir()]),
        Client(
            "opencode",
            "opencode",
            "opencode",
            lambda: [paths.opencode_config_dir(), paths.opencode_dir()],
        ),
        Client("pi", "Pi", None, lambda: [paths.pi_dir()]),  # too many programs are named `pi`
    )
}


def installed_clients() -> list[str]:
    """Their ids."""
    return [client.id for client in CLIENTS.values() if client.evidence()]
