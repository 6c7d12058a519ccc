"""What each client is told. Cursor's cases follow its documentation: it is never run."""

import json

import pytest

from hooks.calling import configure, hook
from tokenops.guards.calls import Verdict
from tokenops.guards.clients import read_call, render

TELL = {"tell_user": "u", "tell_model": "m"}
CURSOR = {
    "conversation_id": "c1",
    "generation_id": "g1",
    "cursor_version": "2.4",
    "model": "default",
}


def nested(event, **inner):
    return {"hookSpecificOutput": {"hookEventName": event, **inner}}


def decided(decision):
    return nested("PreToolUse", permissionDecision=decision, permissionDecisionReason="why")


@pytest.mark.parametrize(
    ("client", "event", "verdict", "expected"),
    [
        ("claude-code", "PreToolUse", {}, None),
        ("claude-code", "PreToolUse", {"refuse": "why", "new_input": {"a": 1}}, decided("deny")),
        ("claude-code", "PreToolUse", {"ask": "why"}, decided("ask")),
        ("claude-code", "PreToolUse", {"new_input": {}}, nested("PreToolUse", updatedInput={})),
        ("claude-code", "Stop", {"refuse": "why", **TELL}, {"systemMessage": "u"}),
        ("claude-code", "PreCompact", {"refuse": "why", "tell_model": "m"}, None),
        ("codex", "PreToolUse", {"ask": "why"}, decided("deny")),
        ("codex", "PreToolUse", {"new_input": {"a": 1}}, None),
        ("codex", "Stop", TELL, {"systemMessage": "u"}),
        ("opencode", "PreToolUse", {"ask": "why", **TELL}, {"refuse": "why", "toast": "u"}),
        ("opencode", "Stop", {"refuse": "why", **TELL}, {"toast": "u"}),
        ("cursor", "stop", TELL, {}),
        ("cursor", "preToolUse", {}, {}),
        ("cursor", "beforeSubmitPrompt", TELL, {"continue": True, "user_message": "u"}),
        (
            "cursor",
            "preToolUse",
            {"ask": "why"},
            {"permission": "deny", "user_message": "why", "agent_message": "why"},
        ),
    ],
)
def test_a_verdict_in_each_clients_terms(client, event, verdict, expected):
    call = read_call(client, json.dumps({"hook_event_name": event}).encode())
    assert json.loads(render(call, Verdict(**verdict)) or "null") == expected


def test_cursor_running_claude_codes_hooks_is_left_to_its_own():
    given = json.dumps(CURSOR | {"hook_event_name": "stop"}).encode()
    assert read_call("claude-code", given) is None
    assert read_call("cursor", given).session == "c1"


def test_the_route_guard_on_cursors_documented_prompt():
    configure("optimizer: {smart_routing: {models: {openai: [gpt-5, gpt-5-mini]}}}")
    given = CURSOR | {
        "hook_event_name": "beforeSubmitPrompt",
        "prompt": "list it",
        "attachments": [],
    }
    assert hook("route-guard", given, "cursor") == {"continue": True}
    said = hook("route-guard", given | {"model": "gpt-5"}, "cursor")
    assert said["continue"] is True
    assert "gpt-5-mini" in said["user_message"]


def test_a_boundary_on_cursors_documented_tool_call():
    configure("boundaries: [{name: halt, action: continue, require: deny, stage: enforce}]")
    given = {"hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": {"command": "ls"}}
    said = hook("boundary-guard", CURSOR | given, "cursor")
    assert said["permission"] == "deny"
    assert "halt" in said["agent_message"]
