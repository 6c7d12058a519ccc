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


def claude_settings() -> Path:
    return Path(places.claude_settings())


def codex_dir() -> Path:
    return Path(places.codex_dir())


def gemini_dir() -> Path:
    return from_env("GEMINI_CLI_HOME", Path.home()) / ".gemini"


def opencode_dir() -> Path:
    return from_env("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"


def opencode_config_dir() -> Path:
    return config_home() / "opencode"


def config_home() -> Path:
    """Where programs keep their settings on Linux, and command-line ones everywhere."""
    return Path(places.config_home())


def roaming_dir() -> Path:
    """The same on Windows."""
    return from_env("APPDATA", Path.home() / "AppData/Roaming")


def pi_dir() -> Path:
    return from_env("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")


def tilde(path: str | Path) -> str:
    """A path as a person would type it. Bytes that are not UTF-8 become `?`."""
    text, home = str(path).encode(errors="replace").decode(), str(Path.home())
    return "~" + text[len(home) :] if (text + os.sep).startswith(home + os.sep) else text
