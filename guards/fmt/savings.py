"""What a run saved: only output that the agent would have shown its model counts."""

import os

from ...settings.thresholds.findings import BYTES_PER_TOKEN

SEEN_BYTES = 30_000  # where Claude Code cuts a command's output; other agents cut a little later
SESSIONS = {"CODEX_THREAD_ID": "codex", "CLAUDE_CODE_SESSION_ID": "claude-code"}


def tokens_saved(raw_bytes: int, compact_bytes: int) -> int:
    own = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    seen = int(own) if own.isdecimal() else SEEN_BYTES
    return (min(raw_bytes, seen) - min(compact_bytes, seen)) // BYTES_PER_TOKEN


def session() -> tuple[str, str]:
    """The agent and its session, as its shell's variables name them."""
    found = ((client, os.environ[name]) for name, client in SESSIONS.items() if name in os.environ)
    return next(found, ("", ""))
