"""What of TokenOps the agents' settings call. Quick to import, as reports ask."""

import json
import re
from contextlib import suppress
from typing import Any

from ..settings import paths
from . import launcher

OUR_HOOK = re.compile(r"tokenops\b.*?\b(read-guard|route-guard)\b")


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
    """None where the file cannot be read."""
    with suppress(OSError, ValueError, AttributeError):
        return json.loads((paths.claude_dir() / "settings.json").read_bytes()).get(key)
    return None
