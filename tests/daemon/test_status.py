"""`status` and `sources` with no daemon, or with only the traces of one."""

import socket

import msgspec
import pytest
from filelock import FileLock

from lines import CLAUDE, CODEX, claude_reply, write
from support import DAY, NOW, tokenops
from tokenops.pipelines import later
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.refresh import refresh
from tokenops.reports.answer import answer
from tokenops.reports.health import status
from tokenops.reports.options import NoOptions
from tokenops.reports.registry import report_named
from tokenops.reports.setup import wiring_steps
from tokenops.settings import daemon
from tokenops.settings.config import config_path
from tokenops.settings.files import write_file
from tokenops.wiring import hooks


@pytest.fixture(autouse=True)
def transcript(home):
    replies = claude_reply("m1"), claude_reply("m2"), claude_reply("m3", at=NOW - 31 * DAY)
    return write(home / CLAUDE / "s1.jsonl", *replies)


def kinds():
    return [each.kind for each in status.build(NoOptions()).blockers]


def test_no_daemon_is_no_blocker_but_no_transcripts_is(home, transcript):
    found = status.build(NoOptions())
    assert (found.state, found.daemon.state, found.blockers) == ("ok", "stopped", [])
    assert ["daemon install" in action for action in found.next_actions] == [True]
    assert not (home / ".tokenops").exists()
    transcript.unlink()
    assert kinds() == ["no_transcripts"]
    configured_lake().other("laptop").root.mkdir(parents=True)
    assert kinds() == []  # a machine may only look at the others' synced history


def test_it_answers_on_a_config_that_does_not_load():
    write_file(config_path(), b"listen: 7878\n")
    shown = tokenops("status").stdout
    assert "1 blocker" in shown
    assert "config.yaml, line 1" in shown


def test_a_damaged_lake_is_named(home):
    write_file(home / ".tokenops/lake/lake.json", b"{")
    assert kinds() == ["lake_unreadable"]


def test_a_failed_job_shows_until_it_works_again(monkeypatch):
    ran = []
    jobs = [later.Job("sums", 1, lambda _: 1 / 0), later.Job("next", 1, ran.append)]
    monkeypatch.setattr(later, "JOBS", jobs)
    refresh()
    [blocker] = status.build(NoOptions()).blockers
    assert (blocker.cause, len(ran)) == ("Could not update sums: division by zero.", 1)
    del jobs[0]
    refresh()
    assert kinds() == []


def test_an_old_daemon_that_hangs_is_noticed():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        addr = f"127.0.0.1:{deaf.getsockname()[1]}"
        info = daemon.DaemonInfo("", f"http://{addr}", addr, False, 4242, NOW, "", version="0.0.1")
        write_file(daemon.file(daemon.INFO), msgspec.json.encode(info))
        with FileLock(daemon.file(daemon.LOCK)):
            assert kinds() == ["daemon_not_answering", "daemon_outdated"]
    assert kinds() == []


def test_sources_count_turns_and_a_failing_one_stops_no_other(home):
    write(home / CODEX / "rollout-1.jsonl", {"a format": "from the future"})
    write_file(config_path(), b"vendor_usage: {pi: {enabled: false}}")
    report = report_named("sources")
    found = {
        s.source: (s.state, s.files, s.turns) for s in answer(report, report.options()).sources
    }
    assert found == {
        "claude-code-jsonl": ("ok", 1, 2),
        "codex-jsonl": ("failing", 1, 0),
        "opencode": ("no_files", 0, 0),
        "gemini-cli": ("no_files", 0, 0),
        "pi-sessions": ("off", 0, 0),
    }
    assert kinds() == ["source_failing"]


@pytest.mark.parametrize(
    ("config", "needs_hook"),
    [
        ("boundaries: [{name: r, action: continue, require: ask}]", True),
        ("budgets: [{name: b, window: daily, limit_usd: 5, mode: hard}]", True),
        ("boundaries: [{name: r, action: share, require: ask}]", False),
    ],
)
def test_a_boundary_with_no_hook_is_a_blocker_until_init_wires_it(config, needs_hook):
    write_file(config_path(), config.encode())
    assert kinds() == ["boundary_unhooked"] * needs_hook
    wiring_steps.wire(without=[wiring_steps.DAEMON, "MCP server"])
    assert ("boundary" in {entry.hook for entry in hooks.status("claude-code")}) is needs_hook
    assert kinds() == []


def test_compaction_follows_config_set_and_an_edit_by_hand_is_noticed(home):
    settings = home / ".claude/settings.json"
    settings.write_text(mine := '{"model": "opus"}')
    said = tokenops("config", "set", "coach.powers.context", "autonomous").stdout
    assert "Set compaction in ~/.claude/settings.json" in said
    assert ("633000" in settings.read_text(), kinds()) == (True, [])
    config_path().write_text("coach: {powers: {context: 'off'}}")
    assert kinds() == ["compaction_stale"]
    tokenops("config", "unset", "coach")
    assert (settings.read_text(), kinds()) == (mine, [])
