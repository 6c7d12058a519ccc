"""Whatever goes wrong, each of the four hooks exits 0 and leaves the agent going."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from hooks.calling import configure, hook, payload, spooled
from lines import claude_reply, write
from tokenops.cli.main import HOOKS
from tokenops.pipelines.snapshot import write_snapshot

CONFIG = """
coach: {holdout: 0, powers: {waste: autonomous}}
coaching: {quiet: {max_per_day: -1}}
boundaries: [{name: watch, action: continue, require: deny}]
"""
KINDS = {
    "read-guard": "reread",
    "route-guard": "model_advice",
    "boundary-guard": "boundary",
    "coach-hook": "budget_tip",
}
each_hook = pytest.mark.parametrize("command", HOOKS)


def deciding(command, home, session="s1"):
    """Input on which the hook makes one decision."""
    if command == "coach-hook":
        write(
            home / f"{session}.jsonl",
            claude_reply(session, 50_000, 0, model="claude-opus-4-5", session=session),
        )
        given = payload("Stop", transcript_path=str(home / f"{session}.jsonl"))
    elif command == "route-guard":
        given = payload("UserPromptSubmit", prompt="list the routes", model="claude-opus-4-5")
    else:
        (file := home / f"{session}.py").write_text("pass\n")
        fields = {"session_id": session, "tool_input": {"file_path": str(file)}}
        for name in ("PreToolUse-Read", "PostToolUse-Read"):
            hook("read-guard", payload(name, **fields))
        given = payload("PreToolUse-Read", tool_use_id="again", **fields)
    return json.dumps(given | {"session_id": session}).encode()


def start(command, *more, before=None):
    argv = [sys.executable, "-P", "-m", "tokenops.cli", command, "--budget", "0.24", *more]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(argv, **pipes, preexec_fn=before)


def finish(process, given):
    output, errors = process.communicate(given)
    assert (process.returncode, errors) == (0, b"")
    assert b'"allow"' not in output
    return json.loads(output or "{}")


def decisions(command):
    return [row for row in spooled("decisions") if row["kind"] == KINDS[command]]


@pytest.fixture(autouse=True)
def configured(home):
    configure(CONFIG)
    write_snapshot()


def of_wrong_kinds(given):
    fields = json.loads(given)
    return json.dumps(dict.fromkeys(fields, (1,)) | {"hook_event_name": fields["hook_event_name"]})


BAD_INPUT = {
    "empty": lambda _: b"",
    "truncated": lambda given: given[:-20],
    "not text": lambda _: b"\xff\xfe\x00{[",
    "nested too deep": lambda _: b"[" * 100_000,
    "huge": lambda _: b'{"tool_input": {"content": "' + b"x" * 20_000_000 + b'"}}',
    "an unknown event": lambda given: given.replace(b'event_name": "', b'event_name": "After'),
    "fields of the wrong kind": lambda given: of_wrong_kinds(given).encode(),
}


@each_hook
def test_bad_input_is_no_objection(home, command):
    given = deciding(command, home)
    said = {name: finish(start(command), spoil(given)) for name, spoil in BAD_INPUT.items()}
    assert said == {name: {} for name in BAD_INPUT}


@each_hook
def test_flags_of_another_version_are_passed_over(home, command):
    finish(start(command, "--new", "--mode=x", "word", "--client"), deciding(command, home))
    assert len(decisions(command)) == 1


@each_hook
@pytest.mark.parametrize("damage", [None, b'{"a": [1, ', b"[]"], ids=["missing", "cut", "a list"])
def test_lost_state_refuses_nothing_and_mends_itself(home, command, damage):
    finish(start(command), given := deciding(command, home))
    for path in list(filter(os.path.isfile, (home / ".tokenops").rglob("*"))):
        if "spool" not in path.parts:
            path.write_bytes(damage) if damage else path.unlink()
    assert "hookSpecificOutput" not in finish(start(command), given)

    finish(start(command), deciding(command, home, "s2"))
    assert [row["session_id"] for row in decisions(command)].count("s2") == 1


def fill_the_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@each_hook
@pytest.mark.parametrize("disk", ["full", "unwritable"])
def test_what_cannot_be_saved_refuses_nothing(home, command, disk):
    """A refusal that was not remembered would be given again at every retry."""
    given = deciding(command, home)
    if disk == "unwritable":  # permissions would not stop root
        shutil.rmtree(home / ".tokenops")
        (home / ".tokenops").touch()
    process = start(command, before=fill_the_disk if disk == "full" else None)
    assert "hookSpecificOutput" not in finish(process, given)


@each_hook
def test_twenty_at_once_lose_and_double_no_row(home, command):
    """Five sessions, each with the same call four times."""
    sessions = [f"s{n}" for n in range(5)]
    inputs = [deciding(command, home, session) for session in sessions] * 4
    running = [start(command) for _ in inputs]
    for process, given in zip(running, inputs, strict=True):
        process.stdin.write(given)
        process.stdin.close()
        process.stdin = None
    for process in running:
        finish(process, None)
    assert sorted(row["session_id"] for row in decisions(command)) == sessions


def test_twenty_reads_at_once_in_one_session_are_all_remembered(home):
    def each_file(name):
        for n in range(20):
            (file := home / f"{n}.py").exists() or file.write_text("pass\n")
            yield payload(name, tool_input={"file_path": str(file)})

    for given in each_file("PreToolUse-Read"):
        hook("read-guard", given)
    running = [(start("read-guard"), given) for given in each_file("PostToolUse-Read")]
    for process, given in running:
        process.stdin.write(json.dumps(given).encode())
    for process, _ in running:
        process.stdin.close()
        process.stdin = None
    assert [finish(process, None) for process, _ in running] == [{}] * 20
    assert all(hook("read-guard", given) for given in each_file("PreToolUse-Read"))


@pytest.mark.parametrize("command", ["read-guard", "route-guard", "boundary-guard"])
def test_a_guard_loads_nothing_slow(home, command):
    argv = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", command]
    log = subprocess.run(argv, input=deciding(command, home), capture_output=True).stderr.decode()
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert len(decisions(command)) == 1
    assert loaded & {"typer", "msgspec", "dataclasses", "hashlib", "subprocess", "polars"} == set()
    assert "typing" not in loaded
