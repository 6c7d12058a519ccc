"""TokenOps' hooks in the agents' settings."""

import json
import re
from contextlib import suppress

from ..settings import paths

OUR_HOOK = re.compile(r"tokenops\b.*?\b(read-guard|route-guard)\b")


def installed_hooks() -> frozenset[str]:
    """The guards that Claude Code's settings call."""
    with suppress(OSError, ValueError, AttributeError):
        settings = json.loads((paths.claude_dir() / "settings.json").read_bytes())
        return frozenset(OUR_HOOK.findall(json.dumps(settings.get("hooks"))))
    return frozenset()
