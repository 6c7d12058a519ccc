"""Marked tasks, and what was used while each was open."""

import os

import pytest

import lines
from spending import OPUS
from support import DAY, HOUR, MINUTE, NOW, tokenops
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.work.scorecard_options import TaskOptions
from tokenops.settings import tasks
from tokenops.settings.errors import TokenOpsError, UsageError


def build(options):
    return answer(next(each for each in REPORTS if each.command == "task list"), options)


@pytest.fixture
def at(monkeypatch):
    def act(moment, action, argument=None):
        with monkeypatch.context() as clock:
            clock.setenv("TOKENOPS_NOW", moment.isoformat())
            return action(argument)

    return act


def test_done_ends_the_task_started_last_unless_one_is_named(at):
    first, second, third = (at(NOW - n * HOUR, tasks.start, f"{n}") for n in (3, 2, 1))
    assert tasks.finish(None).id == third.id
    assert tasks.finish(first.id[:7]).completed_at == NOW
    assert tasks.open_tasks() == [second]
    with pytest.raises(UsageError, match="names no open tasks"):
        tasks.finish(first.id)
    tasks.finish(None)
    with pytest.raises(TokenOpsError, match="No task is open"):
        tasks.finish(None)


@pytest.mark.parametrize("title", ["", "  ", "x" * 1001])
def test_a_title_is_neither_empty_nor_vast(title):
    with pytest.raises(UsageError, match="Give from 1 to 1,000"):
        tasks.start(title)


def test_a_torn_line_costs_only_itself(home):
    tasks.start("before")
    path = home / ".tokenops/tasks.jsonl"
    lines.append(path, b'\xff\n{"id": "ab", "tit')
    tasks.start("after")
    listed = build(TaskOptions())
    assert [task.title for task in listed.tasks] == ["after", "before"]
    assert listed.warnings == ["Skipped 2 damaged lines of tasks.jsonl."]
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600


def test_since_keeps_every_task_that_was_open_in_the_period(at):
    for title, started, ended in [("old", 20, 10), ("across", 9, 6), ("open", 8, None)]:
        at(NOW - started * DAY, tasks.start, title)
        if ended:
            at(NOW - ended * DAY, tasks.finish)
    listed = build(TaskOptions("7d"))
    assert [(t.title, t.seconds / 86_400) for t in listed.tasks] == [("open", 8), ("across", 3)]
    assert listed.older == 1


def test_metrics_add_up_the_turns_while_a_task_was_open(home, at):
    start, cached = NOW - HOUR, {"cache_read_input_tokens": 2_000_000}
    lines.write(
        home / lines.CLAUDE / "s1.jsonl",
        lines.claude_reply("before", model=OPUS, at=start - MINUTE),
        lines.claude_reply("silent", 1_000_000, 0, model=OPUS, at=start + MINUTE),  # $5
        lines.claude_reply("a", 0, 40_000, model=OPUS, usage=cached, at=start + 2 * MINUTE),  # $2
        lines.claude_reply("b", 1, 1, model="mystery", session="s2", at=start + 3 * MINUTE),
        lines.claude_reply("after", model=OPUS, at=start + 11 * MINUTE),
    )
    at(start, tasks.start, "busy")
    at(start + 10 * MINUTE, tasks.finish)
    at(start + 20 * MINUTE, tasks.start, "idle")
    idle, busy = (task.metrics for task in build(TaskOptions(metrics=True)).tasks)
    assert (busy.turns, busy.sessions, busy.unpriced_turns, busy.ttfuo_seconds) == (3, 2, 1, 120)
    assert (busy.api_equivalent_usd, busy.usd_per_turn) == pytest.approx((7, 3.5))
    assert (idle.turns, idle.usd_per_turn, idle.ttfuo_seconds) == (0, None, None)
    shown = tokenops("task", "list", "--metrics").stdout
    assert "$7.00+ · 3 turns in 2 sessions" in shown
    assert "+ leaves out turns" in shown


@pytest.mark.parametrize("command", ["task start x", "outcome record x --result achieved"])
def test_the_demo_flag_never_writes_to_your_own_home(home, command):
    done = tokenops("--demo", *command.split(), check=False)
    assert (done.returncode, list(home.rglob("*.jsonl"))) == (2, [])


def test_a_title_is_inert_on_the_terminal():
    for command in (("start", "\x1b[2J[bold]fix", "it"), ("done",), ("list",)):
        shown = tokenops("task", *command).stdout
        assert "\ufffd[2J[bold]fix it" in shown
