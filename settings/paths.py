"""Where things are on this machine."""

import os
from pathlib import Path

from . import places


def from_env(variable: str, default: Path) -> Path:
    """The folder that a variable names. An empty variable counts as unset."""
    return Path(places.from_env(variable, str(default)))


def data_dir() -> Path:
    return Path(places.data())


def claude_dir() -> Path:
    return Path(places.claude_dir())


def codex_dir() -> Path:
    return from_env("CODEX_HOME", Path.home() / ".codex")


def gemini_dir() -> Path:
    return from_env("GEMINI_CLI_HOME", Path.home()) / ".gemini"


def opencode_dir() -> Path:
    return from_env("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"


def opencode_config_dir() -> Path:
    return from_env("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def pi_dir() -> Path:
    return from_env("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")


def tilde(path: str | Path) -> str:
    """A path as a person would type it. Bytes that are not UTF-8 become `?`."""
    text, home = str(path).encode(errors="replace").decode(), str(Path.home())
    return "~" + text[len(home) :] if (text + os.sep).startswith(home + os.sep) else text
