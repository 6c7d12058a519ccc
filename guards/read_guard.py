"""Refuse a read of a file that the agent's context still holds, whole and unchanged.

A session's note has one entry per agent and file. It is `asked` before a read, and `held` once the
client reports that all of the file arrived. Any doubt lets a read through.
"""

import os

from ..settings import epoch, notes
from . import state
from .calls import AFTER_TOOL, BEFORE_TOOL, CODEX, OPENCODE, RESET, Call, Verdict
from .payload import field, number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "read-guard"
PATH_KEYS = ("file_path", "filePath", "path")
HELD_SECONDS = 1800  # clients drop old tool results without a word, and models lose sight of them
MOST_FILES = 256
REASON = (
    "TokenOps: you have already read all of {path} in this context, and it has not changed. "
    "Use that result. If you no longer have it, ask again and the read will go through."
)


def respond(call: Call, config: "dict[str, Any]", options: "dict[str, str]") -> Verdict | None:
    if call.event == RESET and state.read(NAME, call.session):
        with state.Editing(NAME, call.session) as note:
            note.clear()
    if call.event not in (BEFORE_TOOL, AFTER_TOOL) or not call.session:
        return None
    if not (path := _file(call)) or not os.path.isfile(path):
        return None
    key = notes.digest(call.client, call.subagent, text(call.payload, "context_id"), path)
    if call.event == BEFORE_TOOL:
        return _before(call, config, path, key)
    if _is_whole(call) and _arrived(call, path):
        with state.Editing(NAME, call.session) as note:
            if field(note, key, "version") == notes.version(path):
                note[key]["held"] = True
    return None


def _before(call: Call, config: "dict[str, Any]", path: str, key: str) -> Verdict | None:
    refusing = config["coach"]["powers"]["waste"] == "autonomous"
    version, now, whole = notes.version(path), epoch.seconds(), _is_whole(call)
    decision = f"decision:{notes.digest(call.session, key, call.call_id or epoch.stamp())}"
    with state.Editing(NAME, call.session) as note:
        same = field(note, key, "version") == version and _is_recent(note[key], now)
        entry: dict[str, Any] = note[key] if same else {}
        # One call can come twice, when two settings files both have the hook.
        if entry.get("refusal") == decision:
            return Verdict(refuse=REASON.format(path=path))
        refusal = entry.pop("refusal", None)
        needless = whole and not refusal and entry.get("held") is True and _kept(call, entry, path)
        if needless and refusing:
            entry["refusal"] = decision
        elif whole:
            note.pop(key, None)  # so that the newest is last
            note[key] = {"version": version, "at": now, "offset": _size(call.transcript)}
            for oldest in list(note)[:-MOST_FILES]:
                del note[oldest]
    if config["storing"] and (needless or refusal):
        from ..settings.thresholds.findings import BYTES_PER_TOKEN
        from . import ledger

        if refusal:
            ledger.answer(refusal, "retried")
        else:
            stage, tokens = "act" if refusing else "shadow", version[1] // BYTES_PER_TOKEN
            ledger.decide(call, "reread", stage, id=decision, tokens=tokens, model=call.model)
    return Verdict(refuse=REASON.format(path=path)) if needless and refusing else None


def _file(call: Call) -> str | None:
    if call.client == CODEX:
        program, _, name = (text(call.tool_input, "command") or "").strip().partition(" ")
        plain = program == "cat" and all(each.isalnum() or each in "_-./" for each in name)
        named = name if plain and call.tool == "Bash" else None
    else:
        names = (text(call.tool_input, key) for key in PATH_KEYS)
        named = next(filter(None, names), None) if call.tool.lower() == "read" else None
    return named and os.path.join(call.cwd or "", named)


def _is_whole(call: Call) -> bool:
    """Any other argument, such as `offset`, `limit` or `pages`, may ask for a part."""
    return sum(value is not None for value in call.tool_input.values()) == 1


def _arrived(call: Call, path: str) -> bool:
    """Whether the tool's answer was the file's text, uncut."""
    answer = call.payload.get("tool_response")
    if call.client == OPENCODE:
        return field(answer, "truncated") is False
    if call.client == CODEX:
        fits = isinstance(answer, str) and len(answer.encode(errors="replace")) == _size(path)
        return fits and answer == notes.content(path).decode(errors="replace")
    lines = number(answer, "file", "numLines")
    cut = field(answer, "file", "truncatedByTokenCap")
    return bool(lines) and lines == number(answer, "file", "totalLines") and not cut


def _is_recent(entry: object, now: float) -> bool:
    return 0 <= now - (number(entry, "at") or 0) < HELD_SECONDS


def _kept(call: Call, entry: object, path: str) -> bool:
    from .holding import still_holds

    return still_holds(call, int(number(entry, "offset") or 0), path)


def _size(path: str | None) -> int:
    return os.path.getsize(path) if path and os.path.isfile(path) else 0
