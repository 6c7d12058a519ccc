"""A daemon does no work while nothing is new, and still misses nothing."""

import asyncio
import json
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from lines import CLAUDE, append, claude_reply, write
from support import HOUR, MINUTE, NOW
from tokenops.guards.boundaries import figures as boundary_figures
from tokenops.pipelines import later
from tokenops.pipelines.lake import refresh
from tokenops.server import alerts, cache, chores, watching
from tokenops.server.answers import Answers
from tokenops.server.mcp.serve import record_ping
from tokenops.server.schedule import Schedule
from tokenops.server.tasks import Task
from tokenops.settings.config import Config
from tokenops.settings.files import write_file


def test_a_task_rests_until_its_time_or_until_something_is_new(monkeypatch):
    answers, now, ran = SimpleNamespace(news=0), [NOW], []

    async def task(_):
        ran.append((now[0] - NOW) // MINUTE)
        return now[0] + 4 * MINUTE

    async def play():
        tasks = [Task("task", "chores.refresh", lambda _: MINUTE)]
        schedule = Schedule(tasks, answers, lambda: now[0].timestamp())
        for minute in range(11):
            now[0] = NOW + minute * MINUTE
            monkeypatch.setenv("TOKENOPS_NOW", now[0].isoformat())
            answers.news += minute == 6
            await schedule.start_due(Config())
            await schedule.finished()

    monkeypatch.setattr(chores, "refresh", task)
    asyncio.run(play())
    assert ran == [0, 4, 6, 10]


@pytest.mark.parametrize(("resets_in", "rest"), [(2, 2), (60, 15), (-5, 15)])
def test_alerts_rest_until_a_reset(resets_in, rest):
    window = {"provider": "openai", "account": None, "seat": "Codex", "name": "Session"}
    window |= {"used_percent": 5, "opened_at": None, "runs_out_at": None}
    window["resets_at"] = (NOW + resets_in * MINUTE).isoformat()

    async def report(*_):
        return json.dumps({"now": NOW.isoformat(), "windows": [window]})

    assert asyncio.run(alerts.check(SimpleNamespace(report=report))) == NOW + rest * MINUTE


@pytest.mark.parametrize(("resets_at", "until"), [(9000, 1180), (1050, 1050)])
def test_a_boundarys_figures_are_renewed_before_they_lapse(resets_at, until):
    figures = {"made_at": 1000, "budgets": {"day": {"resets_at": resets_at}}}
    write_file(Path(boundary_figures.path()), json.dumps(figures).encode())
    assert boundary_figures.holds_until() == until


def test_a_refresh_is_due_for_a_new_turn_or_after_an_hour(home, monkeypatch):
    def due_after(span):
        monkeypatch.setenv("TOKENOPS_NOW", (NOW + span).isoformat())
        return refresh.is_due()

    monkeypatch.setattr(later, "JOBS", [])
    transcript = write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    assert refresh.is_due()
    refresh.refresh()
    assert [due_after(span) for span in (59 * MINUTE, HOUR, timedelta())] == [False, True, False]
    append(transcript, claude_reply("m2"))
    assert refresh.is_due()


@pytest.mark.parametrize("fault", ["its event is dropped", "the watch fails"])
def test_a_new_turn_is_noticed_though(fault, home, monkeypatch):
    transcript, seen = write(home.resolve() / CLAUDE / "s1.jsonl", claude_reply("m1")), []

    async def awatch(*_, **__):
        yield {(None, str(transcript))}
        seen.clear()
        yield set()
        assert seen == []
        if fault == "the watch fails":
            raise OSError("Too many open files")
        append(transcript, claude_reply("m2"))
        while True:
            await asyncio.sleep(0)
            yield set()

    async def play():
        async with asyncio.timeout(10), aclosing(watching.changes()) as changes:
            for _ in range(2):
                seen.append(await anext(changes))

    monkeypatch.setattr(watching, "awatch", awatch)
    monkeypatch.setattr(watching, "TICK_MS", 1)
    asyncio.run(play())
    assert seen == ["sources"]


def test_a_ping_outdates_only_the_answers_that_count_it(home, monkeypatch):
    transcript, seen = write(home / CLAUDE / "s1.jsonl", claude_reply("m1")), []
    monkeypatch.setattr(later, "JOBS", [])
    monkeypatch.setattr(watching, "TICK_MS", 100)
    monkeypatch.setattr(cache, "GRACE_SECONDS", 0)
    monkeypatch.setattr(cache, "HOT_SECONDS", 0)
    record_ping("session")
    refresh.refresh()

    class Observed(Answers):
        def changed(self, change="lake"):
            super().changed(change)
            seen.append(change)

    async def noticed():
        async with asyncio.timeout(30):
            while not seen:
                await asyncio.sleep(0.02)
        changes = set(seen)
        seen.clear()
        return changes

    async def play():
        async with Observed() as answers:
            await noticed()  # the watch has begun
            asked = [{}, {"include_source": ["mcp-session"]}]
            plain, _ = [await answers.report("spend", options) for options in asked]

            record_ping("session")
            assert await noticed() == {"pings"}
            counted = await answers.report("spend", asked[1])
            assert json.loads(counted)["total"]["turns"] == 3
            assert await noticed() == {"pings"}  # that report stored it
            assert await answers.report("spend", {}) is plain

            append(transcript, claude_reply("m2"))
            assert "sources" in await noticed()
            assert json.loads(await answers.report("spend", {}))["total"]["turns"] == 2

    asyncio.run(play())
