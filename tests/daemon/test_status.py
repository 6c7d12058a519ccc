"""`status` and `sources` with no daemon, or with only the traces of one."""

import socket

import msgspec
import pytest
from filelock import FileLock

from lines import CLAUDE, CODEX, claude_reply, write
from support import DAY, NOW, tokenops
from tokenops.pipelines import later
from tokenops.pipelines.lake.refresh import refresh
from tokenops.reports import status
from tokenops.reports.answer import answer
from tokenops.reports.options import NoOptions
from tokenops.reports.registry import report_named
from tokenops.settings import daemon
from tokenops.settings.config import config_path
from tokenops.settings.files import write_file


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
