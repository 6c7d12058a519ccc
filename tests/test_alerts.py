"""Desktop alerts: which are given, and that each is given once."""

import os

import msgspec
import pytest
from test_windows import reading

from serving import running_daemon, until
from support import DAY, HOUR, MINUTE, NOW, run_of
from tokenops.reports.answer import Context
from tokenops.reports.plans import windows
from tokenops.reports.plans.windows_options import WindowsOptions
from tokenops.server.alerts import Reading, announce
from tokenops.server.tasks import TASKS
from tokenops.settings import daemon, spool
from tokenops.settings.config import load_config
from tokenops.settings.errors import TokenOpsError

LOW, RESET = "Claude · Session has 20% left", "Claude · Session has reset"


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """A notify-send of our own. Returns what it was asked to show, as titles and bodies."""
    log, program = tmp_path / "shown", tmp_path / "bin/notify-send"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nprintf "%s|%s\\n" "$3" "$4" >> "{log}"\n')
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: [tuple(line.split("|")) for line in log.read_text("utf-8").splitlines()]


def play(monkeypatch, *steps):
    """At each minute a reading or none: the share used, and the reset's minute. Nothing is held in
    memory between checks, so each is also the first after a restart."""
    rows = []
    for minute, *said in steps:
        now = NOW + minute * MINUTE
        monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
        if said:
            used, reset, *account = said
            left = None if reset is None else (reset - minute) * MINUTE
            rows.append(reading(used, 0 * MINUTE, left, now=now, account="".join(account) or "a1"))
        context = Context(run_of(35, readings=rows), [], 1, False)
        result = windows.build(WindowsOptions(1), context)
        announce(msgspec.json.decode(msgspec.json.encode(result), type=Reading))


CASES = {
    "each mark once": (
        [(0, 79, 60), (1, 80, 60), (2, 90, 60), (3, 95, 60), (4,), (5, 100, 60), (6,)],
        [LOW, "Claude · Session has 5% left", "Claude · Session is used up"],
    ),
    "a jump gives only the last mark": (
        [(0, 10, 60), (1, 97, 60)],
        ["Claude · Session has 3% left"],
    ),
    "a reset time that jitters": ([(0, 80, 60), (1, 81, 60.007), (2, 82, 59.99)], [LOW]),
    "a blip": ([(0, 80, 60), (1, 0, 60), (2, 80, 60)], [LOW]),
    "a reset with no new reading": ([(0, 80, 60), (61,), (62,)], [LOW, RESET]),
    "the next window alerts anew": ([(0, 80, 60), (200, 80, 400)], [LOW, RESET, LOW]),
    "an early reset": ([(0, 80, 60), (1, 1, 60), (2, 2, 60), (3, 3, 60), (61,)], [LOW, RESET]),
    "a quiet window resets quietly": ([(0, 79, 60), (61,)], []),
    "a reset long ago is no news": ([(0, 80, 60), (3 * DAY / MINUTE,)], [LOW]),
    "no reset time": ([(0, 80, None), (1, 81, None)], [LOW]),
    "another account has its own": (
        [(0, 80, 60, "a1"), (1, 80, 60, "b2"), (2,)],
        [LOW, "Claude b2 · Session has 20% left"],
    ),
}


@pytest.mark.parametrize(("steps", "titles"), CASES.values(), ids=CASES)
def test_which_alerts_are_given(monkeypatch, shown, steps, titles):
    play(monkeypatch, *steps)
    assert [title for title, _ in shown()] == titles


def test_an_alert_says_when_it_resets_and_when_it_runs_out(monkeypatch, shown):
    play(monkeypatch, (0, 80, 180), (1, 100, 180))  # 80% in two hours leaves half an hour
    assert [body for _, body in shown()] == [
        "Resets in 3h. At this pace it runs out in 30m.",
        "Resets in 2h 59m.",
    ]


def test_an_alert_that_could_not_be_shown_is_given_later(monkeypatch, shown, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        with pytest.raises(TokenOpsError, match="notify-send is not installed"):
            play(monkeypatch, (0, 80, 60))
    play(monkeypatch, (1, 80, 60))
    assert [title for title, _ in shown()] == [LOW]


def test_alerts_can_be_switched_off(monkeypatch):
    every = next(task.every for task in TASKS if task.name == "alerts")
    assert every(load_config()) == MINUTE
    monkeypatch.setenv("TOKENOPS_ALERTS_ENABLED", "false")
    assert every(load_config()) is None


def test_the_daemon_alerts_with_no_tray_and_not_again_after_a_restart(shown):
    row = reading(80) | {"account": "a1", "resets_at": int((NOW + 3 * HOUR).timestamp() * 1000)}
    del row["time"]
    spool.append("readings", **row)
    for _ in range(2):
        daemon.file(daemon.HEALTH).unlink(missing_ok=True)  # or the check would wait its minute
        with running_daemon():
            assert until(lambda: daemon.health().tasks.get("alerts")).error is None
        assert [title for title, _ in shown()] == [LOW]
