"""Which reads are refused, and which never are."""

import itertools
import json

import pytest

from hooks.calling import answers, configure, hook, payload, spooled
from support import MINUTE, NOW

TEXT = "x" * 399 + "\n"
WHOLE = {"type": "text", "file": {"numLines": 2, "startLine": 1, "totalLines": 2}}
RESULT = {"uuid": "result", "message": {"content": [{"type": "tool_result"}]}}


class Session:
    def __init__(self, home):
        self.file, self.transcript = home / "secret-name.py", home / "transcript.jsonl"
        self.file.write_text(TEXT)
        self.transcript.write_text("")
        self.write({"uuid": "earlier"})
        self.ids = itertools.count()

    def write(self, *lines):
        with self.transcript.open("a") as out:
            out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)

    def read(self, part=None, answer=WHOLE, **fields):
        """The reason, if it is refused. With no `answer` the read fails or is denied."""
        fields = {"tool_use_id": f"call{next(self.ids)}", **fields}
        fields["tool_input"] = {"file_path": str(self.file), **(part or {})}
        fields["transcript_path"] = str(self.transcript)
        if said := hook("read-guard", payload("PreToolUse-Read", **fields)):
            assert said["hookSpecificOutput"]["permissionDecision"] == "deny"
            return said["hookSpecificOutput"]["permissionDecisionReason"]
        if answer:
            assert (
                hook("read-guard", payload("PostToolUse-Read", tool_response=answer, **fields))
                == {}
            )
        self.write(RESULT)
        return None


@pytest.fixture
def session(home):
    configure("coach: {powers: {waste: autonomous}}")
    return Session(home)


def test_a_reread_is_refused_once_and_then_goes_through_as_retried(session):
    assert session.read() is None
    assert str(session.file) in session.read()
    assert session.read() is None

    (row,) = spooled("decisions")
    assert (row["kind"], row["stage"], row["tokens"]) == ("reread", "act", 100)
    assert answers() == [(row["id"], "retried")]
    assert "secret-name" not in json.dumps(row)


def test_asking_for_a_part_after_a_refusal_also_shows_that_it_was_needed(session):
    assert [bool(session.read(part)) for part in (None, None, {"offset": 1})] == [
        False,
        True,
        False,
    ]
    assert [answer for _, answer in answers()] == ["retried"]


def test_one_call_that_comes_twice_is_one_refusal(session):
    session.read()
    assert session.read(tool_use_id="same")
    assert session.read(tool_use_id="same")
    assert len({row["id"] for row in spooled("decisions")}) == 1
    assert answers() == []


def test_it_is_still_refused_after_another_prompt(session):
    session.read()
    session.write({"uuid": "reply"}, {"parentUuid": "reply", "promptSource": "typed"})
    assert session.read()


@pytest.mark.parametrize("rung", ["off", "advise", "ask"])
def test_below_autonomous_it_only_records(session, rung):
    configure(f"coach: {{powers: {{waste: '{rung}'}}}}")
    assert [session.read() for _ in range(3)] == [None] * 3
    assert [row["stage"] for row in spooled("decisions")] == ["shadow", "shadow"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param({}, {"part": {"offset": 1}}, id="from an offset"),
        pytest.param({}, {"part": {"limit": 1}}, id="up to a limit"),
        pytest.param({}, {"part": {"pages": "2"}}, id="some pages"),
        pytest.param({"part": {"limit": 2}}, {}, id="the first was a range"),
        pytest.param({}, {"agent_id": "a1"}, id="a subagent"),
        pytest.param({"agent_id": "a1"}, {}, id="the first was a subagent's"),
        pytest.param({"agent_id": "a1"}, {"agent_id": "a2"}, id="another subagent"),
        pytest.param({}, {"session_id": "cleared"}, id="another session"),
        pytest.param({"answer": None}, {}, id="the first failed or was denied"),
        pytest.param({"answer": {"file": {"numLines": 2000, "totalLines": 2001}}}, {}, id="cut"),
        pytest.param({"answer": {"type": "image", "file": {}}}, {}, id="no text"),
    ],
)
def test_a_read_of_what_the_agent_never_had_goes_through(session, first, second):
    assert (session.read(**first), session.read(**second)) == (None, None)
    assert spooled("decisions") == []


BETWEEN = {
    "the file changed": lambda s, _: s.file.write_text(TEXT + "more"),
    "the file went": lambda s, _: s.file.unlink(),
    "compaction": lambda s, _: hook("read-guard", payload("PreCompact-auto", session_id=SESSION)),
    "resume": lambda s, _: hook("read-guard", payload("SessionStart-resume", session_id=SESSION)),
    "results cleared": lambda s, _: s.write({"subtype": "microcompact_boundary"}),
    "rewind": lambda s, _: s.write({"parentUuid": "earlier", "promptSource": "typed"}),
    "transcript replaced": lambda s, _: s.transcript.write_text(""),
    "much said since": lambda s, _: s.write({"text": "x" * 3_000_000}),
    "half an hour": lambda _, env: env.setenv("TOKENOPS_NOW", (NOW + 30 * MINUTE).isoformat()),
}
SESSION = payload("PreToolUse-Read")["session_id"]


@pytest.mark.parametrize("between", BETWEEN)
def test_a_read_of_what_the_agent_may_have_lost_goes_through(session, monkeypatch, between):
    session.read()
    BETWEEN[between](session, monkeypatch)
    assert session.read() is None
    assert spooled("decisions") == []


@pytest.mark.parametrize(
    ("truncated", "context", "refused"),
    [(False, "c1", True), (True, "c1", False), (None, "c1", False), (False, "c2", False)],
)
def test_opencode(session, truncated, context, refused):
    def call(event, context):
        given = {"hook_event_name": event, "session_id": "s", "context_id": context}
        given |= {"tool_name": "read", "tool_input": {"filePath": str(session.file)}}
        return hook("read-guard", given | {"tool_response": {"truncated": truncated}}, "opencode")

    assert (call("PreToolUse", "c1"), call("PostToolUse", "c1")) == ({}, {})
    assert ("refuse" in call("PreToolUse", context)) is refused


@pytest.mark.parametrize(
    ("command", "script", "shown", "refused"),
    [
        pytest.param("cat secret-name.py", "", TEXT, True, id="a plain cat"),
        pytest.param("cat secret-name.py", "workdir: '{home}'", TEXT, True, id="its own folder"),
        pytest.param("cat secret-name.py", "workdir: '/other'", TEXT, False, id="another folder"),
        pytest.param("cat secret-name.py", "", TEXT[:100], False, id="a part was printed"),
        pytest.param("cat secret-name.py >copy", "", TEXT, False, id="a redirection"),
        pytest.param("cat secret-name.py; make", "", TEXT, False, id="more commands"),
    ],
)
def test_codex(session, home, command, script, shown, refused):
    fields = {"tool_input": {"command": command}, "cwd": str(home)}
    fields["transcript_path"] = str(session.transcript)
    before = payload("PreToolUse", "codex", **fields)
    after = before | {"hook_event_name": "PostToolUse", "tool_response": TEXT}
    assert (hook("read-guard", before, "codex"), hook("read-guard", after, "codex")) == ({}, {})
    session.write(
        {"payload": {"type": "custom_tool_call", "input": script.format(home=home)}},
        {"payload": {"type": "custom_tool_call_output", "output": [{"text": shown}]}},
    )
    assert bool(hook("read-guard", before | {"tool_use_id": "next"}, "codex")) is refused
