"""Agents delete their transcripts after 30 days, so a longer pause can lose work."""

import os

import pytest

from lines import CLAUDE, claude_reply, write
from support import DAY, NOW
from tokenops.pipelines.lake import refresh
from tokenops.reports.answer import opened
from tokenops.settings.clock import last_days


@pytest.mark.parametrize(
    ("pause", "deleted", "days", "warned"),
    [
        pytest.param(40, True, 60, True, id="ten days are gone"),
        pytest.param(40, True, 7, False, id="a report of later days"),
        pytest.param(40, False, 60, False, id="the agent keeps its files longer"),
        pytest.param(29, True, 60, False, id="a short pause"),
    ],
)
def test_a_report_says_what_a_pause_may_have_lost(home, monkeypatch, pause, deleted, days, warned):
    monkeypatch.setattr(refresh, "_run_jobs", lambda _: [])
    for at in NOW, NOW + pause * DAY:
        monkeypatch.setenv("TOKENOPS_NOW", at.isoformat())
        path = write(home / CLAUDE / f"{at:%j}.jsonl", claude_reply(f"m{at:%j}", at=at))
        os.utime(path, (at.timestamp(),) * 2)
        refresh.refresh()
        if deleted and at == NOW:
            path.unlink()

    with opened(("turns",), last_days(days)) as context:
        said = [warning.partition(":")[0] for warning in context.warnings]

    assert said == ["Work from 2027-01-03 to 2027-01-13 may be missing"] * warned
