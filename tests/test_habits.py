"""The three checkup findings, on hand-made rows."""

import json

import pytest

from support import HOUR, MINUTE, NOW, run_of
from tokenops.reports.findings import worded

READ = {"kind": "read", "path": "/work/shop/a.py", "outcome": "ok", "result_bytes": 4000}
EDIT = {"kind": "edit", "path": "/work/shop/a.py", "outcome": "ok"}
COMPACTION = {"kind": "compaction"}


def in_order(*events):
    timed = [event | {"time": NOW - 5 * HOUR + n * MINUTE} for n, event in enumerate(events)]
    marks = [event for event in timed if event["kind"] == "compaction"]
    return {"steps": [event for event in timed if event not in marks], "marks": marks}


REREADS = {
    "twice": ([READ, READ], 1),
    "three times": ([READ, READ, READ], 2),
    "an edit between": ([READ, EDIT, READ], 0),
    "another session's edit": ([READ, EDIT | {"session_id": "s2"}, READ], 0),
    "a refused edit": ([READ, EDIT | {"outcome": "denied"}, READ], 1),
    "an edit of another file": ([READ, EDIT | {"path": "/work/shop/b.py"}, READ], 1),
    "first read after a write": ([EDIT, READ], 0),
    "a shell write": ([READ, {"kind": "shell", "writes": True}, READ], 0),
    "a harmless command": ([READ, {"kind": "shell"}, READ], 1),
    "a compaction": ([READ, COMPACTION, READ], 0),
    "a subagent's compaction": ([READ, COMPACTION | {"subagent_id": "x"}, READ], 1),
    "a range, then all": ([READ | {"first_line": 10, "line_count": 5}, READ], 0),
    "all, then a range": ([READ, READ | {"line_count": 5}], 0),
    "a subagent": ([READ, READ | {"subagent_id": "x"}], 0),
    "another session": ([READ, READ | {"session_id": "s2"}], 0),
    "changed outside the agent": ([READ, READ | {"result_bytes": 4100}], 0),
    "a failed read": ([READ | {"outcome": "error"}, READ], 0),
}


@pytest.mark.parametrize(("events", "expected"), REREADS.values(), ids=REREADS)
def test_a_reread_is_of_what_the_context_still_holds(events, expected):
    assert run_of(**in_order(*events))["rereads"].collect()["tokens"].to_list() == [1000] * expected


def findings(**tables):
    return {found.kind: found for found in worded(run_of(**tables)["checkup_findings"])}


@pytest.mark.parametrize(("rereads", "level"), [(49, "notice"), (50, "warn")])
def test_many_rereads_are_a_warning(rereads, level):
    found = findings(**in_order(*[READ] * (rereads + 1)))["rereads"]
    assert (found.level, found.figures["tokens"]) == (level, rereads * 1000)
    assert found.command == "tokenops hooks install --read-guard"


def test_a_fix_that_is_installed_is_not_offered(home):
    hook = {"type": "command", "command": "/opt/bin/tokenops read-guard"}
    (home / ".claude").mkdir()
    settings = {"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [hook]}]}}
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    found = findings(**in_order(READ, READ))["rereads"]
    assert (found.level, found.command) == ("info", None)
    assert "already installed" in found.action


@pytest.mark.parametrize(
    ("context", "share", "level"), [(30_000, 5, "notice"), (60_000, 2.5, "info")]
)
def test_instruction_files_are_a_share_of_all_input(home, context, share, level):
    project = home / "code/shop"
    project.mkdir(parents=True)
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").write_text("x" * 1000)
    (home / "code/CLAUDE.md").write_text("x" * 1000)
    (project / "AGENTS.md").write_text("x" * 4000)
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (project / "GEMINI.md").write_text("x" * 9000)
    turn = {"directory": str(project), "input_tokens": 100, "cache_read_tokens": context - 100}
    found = findings(turns=[turn] * 4)["instruction-files"]
    assert found.level == level
    assert found.figures == {
        "files": 3,
        "tokens": 6000,
        "share_percent": share,
        "largest_tokens": 1000,
    }


def lookups(*models):
    times = [NOW - 5 * HOUR + n * MINUTE for n in range(len(models))]
    return {
        "instructions": [{"time": at, "kind": "lookup"} for at in times],
        "turns": [
            {"time": at + MINUTE / 2, "model": model, "input_tokens": 10}
            for at, model in zip(times, models, strict=True)
        ],
    }


OPUS, SONNET, HAIKU = "claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"
LOOKUPS = {
    "too few to judge": ([OPUS] * 9, None),
    "half": ([OPUS] * 5 + [SONNET] * 5, ("notice", 50)),
    "under half": ([OPUS] * 4 + [SONNET] * 6, ("info", 40)),
    "the dearest used is not a flagship": ([SONNET] * 9 + [HAIKU], None),
    "the dearest of a maker's": (["gpt-5.6-sol"] * 9 + ["gpt-5.6-luna"], ("notice", 90)),
    "a flagship with no price": (["claude-opus-9"] * 10, ("notice", 100)),
}


@pytest.mark.parametrize(("models", "expected"), LOOKUPS.values(), ids=LOOKUPS)
def test_lookups_on_a_flagship(models, expected):
    found = findings(**lookups(*models)).get("flagship-lookups")
    assert (found and (found.level, found.figures["share_percent"])) == expected
