"""`story`: tasks, their four readings, and titles that are read and never stored."""

import json
import os
from random import Random

import pytest

from lines import CLAUDE, claude_call, claude_prompt, claude_reply, claude_result, write
from readers.test_captures import TYPED
from support import CAPTURES, DAY, MINUTE, NOW, install, run_of, tokenops
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.views.terminal import show
from tokenops.reports.work.story_options import StoryOptions
from tokenops.reports.work.story_view import view
from tokenops.settings.errors import UsageError

START = NOW - DAY


def story(**options):
    return answer(next(r for r in REPORTS if r.command == "story"), StoryOptions(**options))


def text_of(capsys, **options):
    show(story(**options), view, "never")
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    return " ".join(printed.split())


def at(*minutes, **columns):
    return [{"time": START + each * MINUTE} | columns for each in minutes]


def rows(stage, *columns, given=None, **tables):
    return run_of(given=given, **tables)[stage].collect().select(columns).rows()


NEW, GAP = "new_session", "idle_gap"


@pytest.mark.parametrize(
    ("instructions", "turns", "tasks"),
    [
        pytest.param(at(0, 11), at(1), [(NEW, 2)], id="a pause of just the gap holds"),
        pytest.param(at(0, 11.1), at(1), [(GAP, 1), (NEW, 1)], id="a longer one splits"),
        pytest.param(at(0, 65), at(1, 60), [(NEW, 2)], id="an hour of work is no pause"),
        pytest.param(
            at(0, 65), at(1) + at(60, subagent_id="a"), [(NEW, 2)], id="nor is a subagent's"
        ),
        pytest.param(at(0, 9, 20), [], [(GAP, 1), (NEW, 2)], id="unanswered: from the prompt"),
        pytest.param(
            at(0, 2, 4) + at(1, 3, session_id="s2"), [], [(NEW, 2), (NEW, 3)], id="two terminals"
        ),
        pytest.param(
            at(0, opened_at=NOW - 8 * DAY), [], [("window_start", 1)], id="an older session"
        ),
        pytest.param(at(0, directory="/tmp/bench"), at(1), [], id="scratch is left out"),
    ],
)
def test_boundaries(instructions, turns, tasks):
    told = rows("told_tasks", "boundary", "instructions", instructions=instructions, turns=turns)
    assert told == tasks


@pytest.mark.parametrize("seed", range(8))
def test_tasks_and_days_match_a_walk_through_each_session(seed):
    rng, gap = Random(seed), Random(seed).choice([5, 10, 30])
    events = [
        (m, rng.choice("abc"), rng.random() < 0.4) for m in sorted(rng.sample(range(600), 90))
    ]
    tasks, current = [], {}  # start, end, instructions, turns
    for minute, session, typed in events:
        if typed and (session not in current or minute - current[session][1] > gap):
            current[session] = [minute, minute, 0, 0]
            tasks.append(current[session])
        if task := current.get(session):
            task[1] = minute
            task[2 if typed else 3] += 1
    busy = {minute for start, end, *_ in tasks for minute in range(start, end)}

    run = run_of(
        given={"idle_gap": gap * MINUTE},
        instructions=[at(m, session_id=s)[0] for m, s, typed in events if typed],
        turns=[at(m, session_id=s)[0] for m, s, typed in events if not typed],
    )

    told = run["told_tasks"].collect().select("seconds", "instructions", "turns").rows()
    assert told == [((end - start) * 60, *counts) for start, end, *counts in reversed(tasks)]
    assert run["task_days"].collect()["seconds"].to_list() == [len(busy) * 60]


def test_a_day_is_the_local_one():
    given = {"zone": "Pacific/Auckland"}  # noon UTC is 01:00 the next day
    [(day,)] = rows("task_days", "day", given=given, instructions=at(0))
    assert day == NOW.date()


def test_the_peak_counts_context_once_and_an_unknown_price_is_not_zero():
    turns = at(1, input_tokens=10, cache_read_tokens=90) + at(2, cache_read_tokens=150)
    columns = ("peak_context_tokens", "context_carried_tokens", "api_equivalent_usd")
    assert rows("told_tasks", *columns, instructions=at(0), turns=turns) == [(150, 250, None)]


@pytest.fixture
def worked(home, monkeypatch):
    """Three tasks: one that ends on friction, one that recovers, and a clean one."""
    monkeypatch.setenv("COLUMNS", "80")
    place = {"cwd": f"{home}/shop"}

    def edit(id, file, at, **line):
        return claude_call(id, "Edit", {"file_path": f"{home}/shop/{file}"}, at=at, **place, **line)

    def said(text, at, **line):
        return claude_prompt(text, at=at, **place, **line)

    return write(
        home / CLAUDE / "s1.jsonl",
        said("Port /home/ann/a.py\nsecret detail", 0),
        edit("e1", "a.py", 10),
        said("[Request interrupted by user]", 20),
        said("continue", 1000),
        claude_reply("r1", at=1010),
        said("<task-notification>done</task-notification>", 1015),
        said("Add the cache", 1020),
        *(edit("e2", "a.py", 1030), edit("e3", "b.py", 1040), edit("e4", "a.py", 1050)),
        said("no, use a dict", 1060),
        edit("e5", "refused.py", 1070),
        claude_result("e5", "no", is_error=True, at=1071),
        said("Tidy up " + "x" * 80, 3000),
        edit("e6", "deep/" * 20 + "c.py", 3060),
    )


def test_a_task_has_its_title_files_and_frictions(worked):
    clean, recovered, stopped = story().tasks

    assert (stopped.title, recovered.title) == ("Port /home/ann/a.py", "Add the cache")
    assert clean.title == "Tidy up " + "x" * 63 + "…"
    assert [(os.path.basename(f.path), f.edits) for f in recovered.files] == [
        ("a.py", 2),
        ("b.py", 1),
    ]
    assert [(f.instruction, f.kind) for f in recovered.frictions] == [
        (2, "rejected"),
        (2, "rework"),
    ]
    assert [task.ended_on_friction for task in (clean, recovered, stopped)] == [False, False, True]
    assert (recovered.instructions, recovered.turns, recovered.tool_calls) == (3, 5, 4)


def test_the_limit_and_the_gap(worked, capsys):
    assert "The newest 1 of 3 tasks" in text_of(capsys, limit=1, for_="report")
    assert [task.instructions for task in story(idle_gap="20m").tasks] == [1, 4]
    assert story(source="codex").tasks == []


def test_each_reader_gets_their_own_document(home, worked, capsys):
    me, report, handoff = (text_of(capsys, for_=each) for each in ("me", "report", "handoff"))

    assert "you told it the 2nd answer was wrong" in me
    assert "Sunday 2027-01-03 · 3 tasks · 2m 20s elapsed" in report  # 10 + 70 + 60 seconds
    assert not [word for word in ("wrong", "stopped", "went back", "$") if word in report]
    order = ["ended on friction", '"Port ~', '"Add the', "Ran clean", '"Tidy', "~/shop/a.py 2 3"]
    assert sorted(order, key=handoff.index) == order
    for shared in (report, handoff):
        assert str(home) not in shared
        assert "touched …" in shared


def test_figures_outlive_the_transcript_and_no_text_is_stored(home, worked, capsys):
    before = story()
    stored = tokenops("sql", "FROM instructions", "--csv").stdout
    worked.unlink()

    after = story()

    assert "cache" not in stored.lower()
    assert [(task.title, task.turns) for task in after.tasks] == [(None, 1), (None, 5), (None, 1)]
    assert [task.files for task in after.tasks] == [task.files for task in before.tasks]
    assert "No title for 3 tasks: the transcript is gone" in text_of(capsys)


def test_a_transcript_that_moved_still_gives_titles(home, worked):
    story()
    worked.parent.rename(worked.parent.with_name("elsewhere"))
    assert story().titles_gone == 0


@pytest.mark.parametrize("name", TYPED)
def test_on_real_clients_every_typed_prompt_is_told_and_nothing_else(home, name):
    install(CAPTURES / name, home)

    tasks = story(limit=0, include_scratch=True).tasks

    told = sorted((task.title, task.instructions) for task in tasks)
    assert told == sorted((session[0], len(session)) for session in TYPED[name])


@pytest.mark.parametrize(
    "wrong", [{"for_": "client"}, {"idle_gap": "10"}, {"idle_gap": "0m"}, {"limit": -1}]
)
def test_a_wrong_option_is_refused_by_name(wrong):
    with pytest.raises(UsageError, match=f"--{next(iter(wrong)).strip('_').replace('_', '-')} is"):
        StoryOptions(**wrong)


def test_the_agents_reading_is_json_and_never_passes_for_another(worked):
    assert len(json.loads(tokenops("story", "--for", "agent").stdout)["tasks"]) == 3
    for wrong in (["--for", "client"], ["--for", "report", "--json"]):
        done = tokenops("story", *wrong, check=False)
        assert (done.returncode, done.stdout) == (2, "")
