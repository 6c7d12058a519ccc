"""Assessments of work: how they are recorded, combined and joined to turns."""

import json
import os

import pytest

import lines
from support import HOUR, MINUTE, NOW, run_of, tokenops, tokenops_json
from tokenops.pipelines.json_check import MOST_MEGABYTES, compare
from tokenops.reports.work import outcome
from tokenops.reports.work.outcome import Work
from tokenops.settings.errors import TokenOpsError, UsageError

START = NOW - 10 * HOUR


def judged(execution, result="achieved", strength="human", minute=0, **detail):
    detail = json.dumps({"result": result, "strength": strength} | detail)
    time = START + minute * MINUTE
    return {"kind": "outcome", "target": execution, "time": time, "detail": detail}


@pytest.mark.parametrize(
    ("assessments", "expected"),
    [
        pytest.param(["achieved verifier"], "achieved verifier", id="one stands"),
        pytest.param(
            ["not_achieved human", "achieved verifier"],
            "not_achieved human",
            id="a person outranks a later verifier",
        ),
        pytest.param(
            ["achieved self_report", "not_achieved verifier"],
            "not_achieved verifier",
            id="a verifier outranks the agent",
        ),
        pytest.param(["achieved human"] * 2, "achieved human", id="equals agree"),
        pytest.param(
            ["achieved human", "not_achieved human"], "partial human", id="equals disagree"
        ),
        pytest.param(
            ["achieved verifier", "not_achieved verifier", "achieved human"],
            "achieved human",
            id="a person settles a disagreement",
        ),
        pytest.param(
            ["achieved verifier", "superb oracle"],
            "achieved verifier",
            id="words from a newer version are skipped",
        ),
    ],
)
def test_the_strongest_evidence_decides(assessments, expected):
    events = [judged("e", *each.split(), minute=n) for n, each in enumerate(assessments)]
    [row] = run_of(events=events)["outcomes"].collect().to_dicts()
    assert f"{row['result']} {row['strength']}" == expected


def test_an_execution_keeps_what_any_assessment_said_of_it():
    events = [
        judged("e", strength="verifier", session_id="s1", attention_minutes=5),
        judged("e", minute=9, attention_minutes=15),
        {"kind": "config_change", "target": "e", "detail": '{"result": [1]}'},
    ]
    [row] = run_of(events=events)["outcomes"].collect().to_dicts()
    assert (row["session_id"], row["attention_minutes"]) == ("s1", 15)
    assert row["time"] == START + 9 * MINUTE


def test_a_turn_goes_by_execution_then_workflow_then_session():
    events = [
        judged("first", minute=10, session_id="s1"),
        judged("second", minute=20, session_id="s1"),
        judged("flow", minute=30, workflow_id="w"),
        judged("direct", minute=40),
    ]
    turns = {
        "early": (5, {}, "first"),
        "between": (15, {}, "second"),
        "late": (25, {}, "second"),
        "in workflow": (5, {"workflow_id": "w"}, "flow"),
        "named": (5, {"workflow_id": "w", "execution_id": "direct"}, "direct"),
        "unjudged execution": (5, {"execution_id": "other"}, "first"),
        "elsewhere": (5, {"session_id": "s2"}, None),
    }
    rows = [{"turn_id": n, "time": START + m * MINUTE} | more for n, (m, more, _) in turns.items()]
    placed = run_of(events=events, turns=rows)["turn_outcomes"].collect()
    found = dict(placed.select("turn_id", "execution_id").rows())
    assert found == {name: goes for name, (_, _, goes) in turns.items() if goes}


STEPS = {
    "edit": {"kind": "edit", "outcome": "ok"},
    "failed-edit": {"kind": "edit", "outcome": "error"},
    "sed": {"writes": True, "outcome": "ok"},
    "commit": {"writes": True, "commits": True, "outcome": "ok"},
    "pass": {"verifier": True, "outcome": "ok"},
    "logged-pass": {"verifier": True, "writes": True, "outcome": "ok"},
    "fail": {"verifier": True, "outcome": "error"},
    "denied": {"verifier": True, "outcome": "denied"},
    "running": {"verifier": True},
}


@pytest.mark.parametrize(
    ("calls", "passed"),
    [
        ("edit pass", True),
        ("edit fail", False),
        ("edit fail edit pass", True),
        ("edit pass fail", False),
        ("pass", True),
        ("edit", None),
        ("edit pass edit", None),
        ("edit pass sed", None),
        ("edit pass failed-edit", True),
        ("edit pass commit", True),
        ("edit logged-pass", True),
        ("edit denied", None),
        ("edit fail running", False),
    ],
)
def test_only_a_finished_verifier_after_the_final_edit_counts(calls, passed):
    steps = [STEPS[name] | {"sequence": n} for n, name in enumerate(calls.split())]
    assert run_of(steps=steps)["last_verifier"].collect()["passed"].to_list() == [passed]


def claude_tests(home, failed):
    lines.write(
        home / lines.CLAUDE / "session-1.jsonl",
        lines.claude_call("a", "Edit", {"file_path": "/work/shop/a.py"}, session="session-1"),
        lines.claude_call("b", "Bash", {"command": "pytest -q"}, at=5, session="session-1"),
        lines.claude_result("b", "…", failed, at=9, session="session-1"),
    )


def codex_tests(home, failed):
    item = {"type": "CommandExecution", "id": "c", "command": ["bash", "-lc", "cargo test"]}
    item |= {"exit_code": int(failed), "status": "completed", "aggregated_output": "…"}
    lines.write(
        home / lines.CODEX / "rollout-1.jsonl",
        lines.codex_meta("session-1"),
        lines.codex_context("gpt-5"),
        lines.codex_count(100, 100, at=1),
        lines.codex_line("event_msg", 5, type="item_completed", item=item),
    )


def gemini_tests(home, failed):
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "npm test"}, "result": []}
    output = "Output: 3 tests" + "\nExit Code: 1" * failed
    call |= {
        "status": "success",
        "result": [{"functionResponse": {"response": {"output": output}}}],
    }
    reply = lines.gemini_reply("a") | {"toolCalls": [call]}
    lines.write(home / lines.GEMINI / "session-1.jsonl", lines.gemini_header("session-1"), reply)


def pi_tests(home, failed):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "go test ."}}
    result = {"role": "toolResult", "toolCallId": "c", "isError": failed, "content": []}
    lines.write(
        home / lines.PI / "session-1.jsonl",
        lines.pi_header("session-1"),
        lines.pi_reply("a", content=[call]),
        {"type": "message", "id": "b", "timestamp": lines.stamp(5), "message": result},
    )


def opencode_tests(home, failed):
    state = {"status": "completed", "input": {"command": "make test"}, "output": "…"}
    state["metadata"] = {"exit": int(failed)}
    part = {"type": "tool", "tool": "bash", "callID": "c", "state": state}
    database = lines.opencode_database(home)
    lines.opencode_session(database, "session-1")
    lines.opencode_row(database, "m", lines.opencode_reply(), session="session-1")
    database.execute("INSERT INTO part VALUES ('p', 'm', ?)", [json.dumps(part)])
    database.close()


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("ran", [claude_tests, codex_tests, gemini_tests, pi_tests, opencode_tests])
def test_detect_reads_every_agents_test_run(home, ran, failed):
    ran(home, failed)
    recorded = outcome.detect(Work("e", "sess"))
    assert recorded.standing_result == ("not_achieved" if failed else "achieved")
    assert (recorded.work.session_id, recorded.standing_strength) == ("session-1", "verifier")
    assert recorded.turns > 0


def kept(home):
    return b"".join(path.read_bytes() for path in home.glob(".tokenops/spool/*"))


def test_detect_records_nothing_without_a_verifier(home):
    edit = lines.claude_call("a", "Edit", {"file_path": "/work/shop/a.py"})
    lines.write(home / lines.CLAUDE / "s1.jsonl", edit)
    with pytest.raises(TokenOpsError, match=r"No test or other verifier .* outcome record"):
        outcome.detect(Work("e", "s1"))
    with pytest.raises(UsageError, match="matches no sessions"):
        outcome.detect(Work("e", "s2"))
    assert kept(home) == b""


DOCUMENT = """{"status": "ok", "n": 1.0, "big": 9007199254740993, "on": true, "none": null,
"text": "1", "a/b": {"m~n": [5, 6]}, "": 0, "~1": "tilde", "twice": 1, "twice": 2}"""


@pytest.mark.parametrize(
    ("pointer", "expected", "found"),
    [
        ("/status", "ok", "equal"),
        ("/status", "OK", "different"),
        ("/n", "1", "equal"),
        ("/n", "1e0", "equal"),
        ("/n", "one", "different"),
        ("/big", "9007199254740992", "different"),
        ("/text", "1.0", "different"),
        ("/on", "true", "equal"),
        ("/on", "1", "different"),
        ("/none", "null", "equal"),
        ("/a~1b/m~0n/1", "6", "equal"),
        ("/", "0", "equal"),
        ("/~01", "tilde", "equal"),
        ("/absent", "null", "missing"),
        ("/a~1b/m~0n/2", "6", "missing"),
        ("/a~1b/m~0n/01", "6", "missing"),
        ("/a~1b/m~0n/-", "6", "missing"),
        ("/status/0", "o", "missing"),
    ],
)
def test_a_pointer_selects_one_scalar(tmp_path, pointer, expected, found):
    (tmp_path / "r.json").write_text(DOCUMENT, encoding="utf-8-sig")
    assert compare(tmp_path / "r.json", pointer, expected) == found


@pytest.mark.parametrize(
    ("content", "pointer", "message"),
    [
        pytest.param(b'{"a": SECRET}', "/a", "not valid JSON at line 1, column 7", id="malformed"),
        pytest.param(b"", "/a", "not valid JSON at line 1", id="empty"),
        pytest.param(b'{"a": "SECRET"} {}', "/a", "not valid JSON", id="two documents"),
        pytest.param(b'{"a": "SECRET\xff"}', "/a", "not Unicode", id="not text"),
        pytest.param(b'{"a": NaN}', "/a", "not finite", id="not a number"),
        pytest.param(b"[1e99999999999999999999]", "/0", "too large", id="a vast number"),
        pytest.param(b"[" * 200_000, "/0", "nested too deeply", id="deep"),
        pytest.param(b'"SECRET"'.ljust((MOST_MEGABYTES << 20) + 1), "", "over 8 MB", id="large"),
        pytest.param(b'{"a": 1, "a": "SECRET"}', "/a", "twice", id="ambiguous"),
        pytest.param(b'{"a": ["SECRET"]}', "/a", "selects an array", id="no scalar"),
        pytest.param(b'{"a": 1}', "a", "Give a JSON Pointer", id="no slash"),
        pytest.param(b'{"a": 1}', "/~2", "Give a JSON Pointer", id="a wrong escape"),
    ],
)
def test_check_json_refuses_and_records_nothing(home, tmp_path, content, pointer, message):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(TokenOpsError, match=message) as refusal:
        outcome.check_json(Work("e"), tmp_path / "r.json", pointer, "1")
    assert "SECRET" not in str(refusal.value)
    assert kept(home) == b""


def test_check_json_does_not_wait_on_a_pipe(tmp_path):
    getattr(os, "mkfifo", os.mkdir)(tmp_path / "pipe")
    with pytest.raises(TokenOpsError, match="not a regular file"):
        compare(tmp_path / "pipe", "/a", "1")


def test_check_json_keeps_and_prints_nothing_of_the_file(home, tmp_path):
    (tmp_path / "r.json").write_text('{"hidden-name": "hidden-value"}')
    check = ("--file", tmp_path / "r.json", "--pointer", "/hidden-name", "--equals", "hidden-value")
    result = tokenops_json("outcome", "check-json", "e", *check)
    assert result["standing_result"] == "achieved"
    assert b"achieved" in kept(home)
    assert "hidden" not in json.dumps(result) + kept(home).decode()


def test_an_assessment_counts_at_once_on_a_running_clock(monkeypatch):
    monkeypatch.delenv("TOKENOPS_NOW")
    results = ("achieved", "not_achieved")
    standing = [outcome.record(Work("e"), r, "human", None, None).standing_result for r in results]
    assert standing == ["achieved", "partial"]


@pytest.mark.parametrize("stored", ["true", "false"])
def test_a_second_opinion_gives_partial_and_a_caveat_is_inert(monkeypatch, stored):
    monkeypatch.setenv("TOKENOPS_STORAGE_ENABLED", stored)
    outcome.record(Work("e", decision_id="d1"), "achieved", "human", "not text \udcff", 15)
    caveat = ("--caveat", "\x1b]0;x\x07[red]by hand")
    shown = tokenops("outcome", "record", "e", "--result", "not_achieved", *caveat).stdout
    assert "It counts as partial, since an earlier assessment disagrees." in shown
    assert "Caveat: \ufffd]0;x\ufffd[red]by hand" in shown


@pytest.mark.parametrize(
    ("execution", "caveat", "minutes"),
    [
        (" ", None, None),
        ("e\n", None, None),
        ("e" * 201, None, None),
        ("e", "x" * 1001, None),
        ("e", None, -1),
        ("e", None, float("nan")),
    ],
)
def test_a_wrong_record_is_refused(home, execution, caveat, minutes):
    with pytest.raises(UsageError):
        outcome.record(Work(execution), "achieved", "human", caveat, minutes)
    assert kept(home) == b""
