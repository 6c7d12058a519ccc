"""Each client's hook input as a `Call`, and a `Verdict` as the output that the client accepts."""

import json
import os

from ..settings import notes
from .calls import (
    AFTER_TOOL,
    BEFORE_TOOL,
    CLAUDE_CODE,
    CURSOR,
    OPENCODE,
    PROMPT,
    RESET,
    STOP,
    Call,
    Verdict,
)
from .payload import field, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Codex uses Claude Code's names, and so does our opencode plugin.
EVENTS = {
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "UserPromptSubmit": PROMPT,
    "Stop": STOP,
    "PreCompact": RESET,
    "PostCompact": RESET,
    "SessionStart": RESET,
    "preToolUse": BEFORE_TOOL,
    "beforeSubmitPrompt": PROMPT,
    "stop": STOP,
}


def read_call(client: str, given: bytes) -> Call | None:
    """None when Cursor runs a hook from Claude Code's settings: it would then run ours twice."""
    payload = notes.parsed(given)
    if "cursor_version" in payload and client != CURSOR:
        return None
    call = Call(client, payload)
    call.event = EVENTS.get(text(payload, "hook_event_name") or "", "")
    call.session = text(payload, "conversation_id") or text(payload, "session_id") or ""
    call.subagent = text(payload, "agent_id")
    call.tool = text(payload, "tool_name") or ""
    call.call_id = text(payload, "tool_use_id")
    call.prompt = text(payload, "prompt") or ""
    call.model = text(payload, "model_id") or text(payload, "model")
    call.provider = text(payload, "provider")
    call.transcript = text(payload, "transcript_path")
    call.cwd = text(payload, "cwd")
    call.attended = client == CLAUDE_CODE and _has_a_person(payload)
    if isinstance(tool_input := field(payload, "tool_input"), dict):
        call.tool_input = tool_input
    return call


def _has_a_person(payload: object) -> bool:
    """`claude -p` and the SDKs start as `sdk-…`, and turn a question into a refusal."""
    scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "sdk").startswith("sdk")
    return not scripted and text(payload, "permission_mode") != "dontAsk"


def render(call: Call, verdict: Verdict | None) -> bytes:
    """No objection is no decision: "allow" would override the user's own permission rules."""
    verdict = verdict or Verdict()
    if verdict.ask and call.client != CLAUDE_CODE:  # Codex would run the call, and so would Cursor
        verdict.refuse = verdict.refuse or verdict.ask
    said = {CURSOR: _for_cursor, OPENCODE: _for_opencode}.get(call.client, _nested)(call, verdict)
    said = _given(said)
    return json.dumps(said).encode() if said or call.client == CURSOR else b""


def _nested(call: Call, verdict: Verdict) -> "dict[str, Any]":
    """For Claude Code and Codex. Codex ignores an answer that has a key it does not know."""
    said: dict[str, Any] = {"systemMessage": verdict.tell_user}
    inner: dict[str, Any] = {}
    if call.event == PROMPT and verdict.refuse:
        said |= {"decision": "block", "reason": verdict.refuse}
    elif call.event in (BEFORE_TOOL, AFTER_TOOL, PROMPT):
        inner["additionalContext"] = verdict.tell_model
    if call.event == BEFORE_TOOL:
        if reason := verdict.refuse or verdict.ask:
            inner["permissionDecision"] = "deny" if verdict.refuse else "ask"
            inner["permissionDecisionReason"] = reason
        if call.client == CLAUDE_CODE and not verdict.refuse:  # Codex wants "allow" beside it
            inner["updatedInput"] = verdict.new_input
    if inner := _given(inner):
        said["hookSpecificOutput"] = {"hookEventName": call.payload["hook_event_name"], **inner}
    return said


def _for_cursor(call: Call, verdict: Verdict) -> "dict[str, Any]":
    """Nothing at `stop`: the one thing it accepts there is submitted as the next prompt."""
    if call.event == PROMPT:
        return {"continue": not verdict.refuse, "user_message": verdict.refuse or verdict.tell_user}
    if call.event == BEFORE_TOOL and (reason := verdict.refuse):
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    return {}


def _for_opencode(call: Call, verdict: Verdict) -> "dict[str, Any]":
    refusal = verdict.refuse if call.event == BEFORE_TOOL else None
    return {"refuse": refusal, "toast": verdict.tell_user}


def _given(fields: "dict[str, Any]") -> "dict[str, Any]":
    return {name: value for name, value in fields.items() if value is not None}
