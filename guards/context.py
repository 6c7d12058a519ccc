"""How full a Claude Code session's context is, against the size at which it is compacted."""

import os

from ..settings import notes, places
from .payload import number, text

PROMPT_PARTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
LONG_WINDOW = 1_000_000
TAIL_BYTES = 256 << 10


def fullness(payload: object) -> tuple[float, float | None] | None:
    """The percent used, and of how many tokens where that is known."""
    parts = [number(payload, "context_window", "current_usage", name) for name in PROMPT_PARTS]
    tokens = sum(part or 0 for part in parts)
    reported = number(payload, "context_window", "used_percentage", most=100)
    size = number(payload, "context_window", "context_window_size")
    named_long = "[1m]" in (text(payload, "model", "id") or "").lower()
    if size and size < LONG_WINDOW and (tokens > size or named_long):
        size, reported = LONG_WINDOW, None  # some versions give every model 200,000
    setting = compaction_window(payload) if tokens else None
    if reported is not None and not setting:
        return reported, None  # the client measures against its own default, which we cannot see
    limit = min(filter(None, (setting, size)), default=None)
    return (min(100 * tokens / limit, 100), limit) if tokens and limit else None


def compaction_window(payload: object) -> float | None:
    """The variable, else the project's settings, else the user's."""
    variable = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    if variable.isdecimal() and int(variable):
        return int(variable)
    files = [places.claude_settings()]
    if project := text(payload, "workspace", "project_dir"):
        names = ("settings.local.json", "settings.json")
        files[:0] = (os.path.join(project, ".claude", name) for name in names)
    return next(filter(None, (number(notes.read(f), "autoCompactWindow") for f in files)), None)


def just_compacted(payload: object) -> bool:
    """Whether no response has come since a compaction."""
    tail = transcript_end(payload)
    # Inside a message these quotes would be escaped.
    return tail.find(b'"compact_boundary"', tail.rfind(b'"assistant"') + 1) >= 0


def transcript_end(payload: object) -> bytes:
    """Empty if it cannot be read."""
    path = text(payload, "transcript_path") or ""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as transcript:
            transcript.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
            return transcript.read(TAIL_BYTES)
    except OSError:
        return b""
