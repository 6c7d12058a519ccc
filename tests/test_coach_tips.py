"""Which tips the coach gives, when it keeps quiet, and what it makes of the user's response."""

import itertools
import random
from datetime import timedelta

import pytest
from coaching import Talk, answers, configure, later, spooled, stop

from lines import CODEX, codex_context, codex_line, codex_meta, codex_record, write
from loopback import reply, serving
from support import DAY, HOUR, MINUTE, NOW, ROOT, run_of
from tokenops.coach import policy, tips
from tokenops.coach.answers import answer_tip
from tokenops.coach.records import Window
from tokenops.pipelines import coach_figures
from tokenops.pipelines.coach_figures import Derived, derived_budget, next_budget
from tokenops.pipelines.prices.upkeep import fetch_if_due
from tokenops.settings import background
from tokenops.settings.errors import TokenOpsError

HELD = next(name for n in itertools.count() if policy.is_held(name := f"h{n}", 10))
TODAY = NOW.date()


@pytest.fixture(autouse=True)
def no_holdout(home):
    configure(coach__holdout=0)


def decided(*columns):
    return [tuple(row[name] for name in columns) for row in spooled("decisions")]


def answer(word, snooze=timedelta()):
    return answer_tip(word, None, snooze, actor="test")


def windows(five_hour, resets_in=3 * HOUR):
    figure = {"used_percentage": five_hour, "resets_at": (NOW + resets_in).timestamp()}
    return {"rate_limits": {"five_hour": figure}}


def test_each_budget_step_is_said_once_and_further_hundreds_only_reach_the_status_line(home):
    talk = Talk(home)
    said = [bool(talk.turn(usd)) for usd in (49, 1, 1, 24, 25, 1, 99)]
    assert said == [False, True, False, True, True, False, False]
    assert decided("percent", "delivery") == [
        (50, "said"),
        (75, "said"),
        (100, "said"),
        (200, "status_line"),
    ]
    assert talk.status_line().startswith("past 200% of the session budget")


def test_a_session_that_leaps_past_its_budget_is_told_once(home):
    talk = Talk(home)
    assert "$250.00 at API prices, 250% of its $100.00 budget" in talk.turn(250)
    assert talk.turn(1) is None


def test_a_session_keeps_the_budget_it_began_with(home):
    talk = Talk(home, budget=40)
    talk.turn(1)
    talk.budget = 400
    assert "of its $40.00 budget" in talk.turn(20)


def test_the_compact_tip_comes_after_twenty_turns_above_the_line_and_once_until_a_compaction(home):
    talk = Talk(home, budget=1000)
    talk.spend(context=20_000)
    assert talk.turn(context=620_000, responses=19) is None
    assert "above 600,000 for 20 turns" in talk.turn(context=620_000)
    assert talk.turn(context=620_000, responses=25) is None
    talk.spend(context=30_000)
    assert talk.turn(context=620_000, responses=20)
    assert decided("tokens", "expected_usd") == [(600_000, pytest.approx(0.12))] * 2
    assert answers() == [("followed", "compacted")]


def test_a_turn_has_one_tip_and_the_budget_goes_first(home):
    talk = Talk(home)
    talk.status_line(**windows(100))
    talk.spend(context=700_000, responses=20)
    for usd in (50, 0, 0, 0):
        talk.turn(usd, context=700_000)
    assert decided("kind") == [("budget_tip",), ("quota_tip",), ("compact_tip",)]


def test_a_window_has_one_run_out_and_one_used_up_tip_across_sessions(home, monkeypatch):
    one, two = Talk(home), Talk(home, "s2")
    for talk in (one, two):
        talk.status_line(**windows(80))
    assert "runs out around 12:30, before its reset (15:00)" in one.turn()
    assert two.turn() is None
    two.status_line(**windows(100))
    assert "used up until 15:00" in two.turn()
    assert one.turn() is None
    later(monkeypatch, 4 * HOUR)
    assert (one.turn(), two.status_line()) == (None, None)
    one.status_line(**windows(100, 8 * HOUR))
    assert "used up until 20:00" in one.turn()


def test_a_gateways_spend_limit_has_a_tip_once_it_is_used_up(home):
    talk = Talk(home)
    for used, words in (99, None), (100, "spend limit is used up until 15:00"):
        talk.status_line(rate_limits={"spend_limit": windows(used)["rate_limits"]["five_hour"]})
        said = talk.turn()
        assert words in said if words else said is None


def test_codex_windows_come_from_its_rollout(home):
    weekly = {"used_percent": 100, "window_minutes": 10_080, "resets_at": NOW.timestamp() + 3600}
    limits = codex_line("event_msg", 2, type="token_count", rate_limits={"primary": weekly})
    lines = codex_meta("t1"), codex_context("gpt-5.5"), codex_record("r1", 100, 1), limits
    rollout = write(home / CODEX / "rollout-2027-01-03T11-00-00-t1.jsonl", *lines)
    assert "weekly window is used up until 13:00" in stop("t1", rollout, "codex")


def test_a_run_out_is_announced_when_the_glance_shows_one():
    draw = random.Random(7)
    cases = [(draw.randrange(1, 100), NOW + draw.randrange(1, 300) * MINUTE) for _ in range(300)]
    readings = [
        {"account": f"a{n}", "used_percent": used, "resets_at": resets, "time": NOW}
        | {"kind": "window", "provider": "anthropic", "series": "claude", "window_minutes": 300}
        for n, (used, resets) in enumerate(cases)
    ]
    paces = run_of(readings=readings)["window_pace"].collect().to_dicts()
    assert 50 < sum(pace["running_out"] for pace in paces) < len(paces) == 300
    for pace in paces:
        window = Window("", "", 300, pace["used_percent"], pace["resets_at"].timestamp())
        expected = pace["runs_out_at"].timestamp() if pace["running_out"] else None
        assert tips.runs_out_at(window, NOW.timestamp()) == pytest.approx(expected, abs=1)


def test_a_configured_budget_is_announced_once_for_each_threshold(home):
    configure(budgets=[{"name": "team", "basis": "tokens", "limit_tokens": 1000}])
    talk, said = Talk(home), []
    for tokens in (700, 800, 810, 1000):
        coach_figures.note_limits(run_of(turns=[{"input_tokens": tokens}]))
        said.append(talk.turn())
    assert [bool(words) for words in said] == [False, True, False, True]
    assert "monthly budget team is spent" in said[-1]


@pytest.mark.parametrize(
    ("settings", "whys"),
    [
        pytest.param({}, [None, None, None], id="by default all are said"),
        pytest.param({"coach__autonomy": "off"}, ["observing"] * 3, id="observing"),
        pytest.param({"coaching__delivery": "observe"}, ["observing"] * 3, id="the older key"),
        pytest.param({"coach__verbosity": "quiet"}, ["quiet", "quiet", None], id="quiet"),
        pytest.param({"coaching__quiet__max_per_day": 2}, [None, None, "daily_cap"], id="a day"),
        pytest.param(
            {"coaching__quiet__max_per_session": 1},
            [None, "session_cap", "session_cap"],
            id="a session",
        ),
        pytest.param({"coaching__quiet__min_interval": "10m"}, [None], id="too soon waits"),
    ],
)
def test_what_keeps_a_tip_from_being_said(home, settings, whys):
    configure(**settings)
    talk = Talk(home)
    said = [talk.turn(usd) for usd in (50, 25, 25)]
    assert [why for (why,) in decided("why")] == whys
    assert sum(map(bool, said)) == whys.count(None)


def test_a_deferred_tip_comes_once_its_wait_is_over(home, monkeypatch):
    configure(coaching__quiet__min_interval="10m")
    talk = Talk(home)
    assert (bool(talk.turn(50)), talk.turn(25)) == (True, None)
    later(monkeypatch, 10 * MINUTE)
    assert "75%" in talk.turn()


def test_the_seventh_tip_of_a_local_day_waits_on_the_status_line(home, monkeypatch):
    configure(timezone="Asia/Tokyo")  # 21:00 there
    talks = [Talk(home, f"s{n}") for n in range(8)]
    assert [bool(talk.turn(50)) for talk in talks[:7]] == [True] * 6 + [False]
    assert talks[6].status_line().startswith("past 50%")
    later(monkeypatch, 3 * HOUR)
    assert talks[7].turn(50)


def test_a_held_session_hears_only_of_a_spent_budget(home):
    configure(coach__holdout=10)
    talk = Talk(home, HELD)
    assert (talk.turn(50), talk.status_line(), talk.turn(25)) == (None, None, None)
    assert talk.turn(25)
    held = ("shadow", True, True)
    assert decided("stage", "held", "eligible") == [held, held, ("advise", False, False)]


@pytest.mark.parametrize("percent", [0, 3, 10])
def test_the_holdout_takes_its_share_of_sessions(percent):
    held = sum(policy.is_held(f"session-{n}", percent) for n in range(10_000))
    assert held == pytest.approx(100 * percent, rel=0.15)


SEEN = ("seen", None)


@pytest.mark.parametrize(
    ("looked", "turns", "expected"),
    [
        pytest.param(True, [{}, {}], [SEEN], id="two turns leave it open"),
        pytest.param(True, [{}] * 4, [SEEN, ("ignored", None)], id="three ignore it"),
        pytest.param(False, [{}] * 4, [], id="unseen is not ignored"),
        pytest.param(False, [{}, {"context": 50_000}], [("followed", "compacted")], id="halved"),
        pytest.param(False, [{"context": 50_001}], [], id="not quite halved"),
        pytest.param(
            False, [{"model": "claude-haiku-4-5"}], [("followed", "switched")], id="model"
        ),
        pytest.param(False, [{}, {}, {}, {"context": 10}], [], id="too late"),
    ],
)
def test_follow_through(home, looked, turns, expected):
    talk = Talk(home)
    talk.turn(50, context=100_000)
    for _ in range(2 * looked):
        assert talk.status_line()
    for turn in turns:
        talk.turn(**{"context": 100_000} | turn)
        stop(talk.session, talk.path)  # an idle client's repeat is no turn
    assert answers() == expected


def test_a_session_that_goes_no_further_followed_its_tip(home, monkeypatch):
    Talk(home).turn(50)
    later(monkeypatch, DAY)
    Talk(home, "s2").turn()
    assert answers() == [("followed", "ended")]


def test_five_ignores_quiet_a_kind_for_two_weeks_but_not_a_spent_budget(home, monkeypatch):
    configure(coaching__quiet__max_per_day=-1)
    for number in range(5):
        talk = Talk(home, f"s{number}")
        assert talk.turn(50)
        assert talk.status_line()
        for _ in range(3):
            talk.turn()
        assert talk.status_line() is None
    talk = Talk(home, "sixth")
    assert talk.turn(50) is None
    assert talk.turn(50)
    later(monkeypatch, 14 * DAY)
    assert Talk(home, "seventh").turn(50)


@pytest.mark.parametrize("word", ["ack", "expected"])
def test_an_answer_closes_the_episode_in_that_session_alone(home, word):
    talk = Talk(home)
    talk.turn(50)
    assert answer(word).about == "at 50% of the session budget"
    assert [talk.status_line(), *(talk.turn(25) for _ in range(2))] == [None] * 3
    assert answers() == [(word, None)]
    with pytest.raises(TokenOpsError, match="No tip is waiting"):
        answer(word)
    assert Talk(home, "s2").turn(50)


def test_a_snooze_holds_its_kind_everywhere_but_never_a_window(home, monkeypatch):
    one, two = Talk(home), Talk(home, "s2")
    one.turn(50)
    assert answer("snooze", HOUR).until == NOW + HOUR
    two.status_line(**windows(80))
    assert "runs out" in two.turn(50)
    answer("snooze", HOUR)
    two.status_line(**windows(100))
    assert "used up" in two.turn()
    assert two.turn() is None
    later(monkeypatch, HOUR)
    assert "50%" in two.turn()


def test_verbose_adds_the_saving_and_how_to_answer(home):
    configure(coach__verbosity="verbose")
    talk = Talk(home)
    talk.spend(context=10_000)
    words = talk.turn(50, context=510_000)
    assert "about 500,000 tokens, $0.10 a turn" in words
    assert words.endswith(spooled("decisions")[0]["id"])


@pytest.mark.parametrize(
    ("last", "sessions", "p90", "usd", "held_from"),
    [
        pytest.param(Derived(), 19, 80, 50, None, id="too few sessions"),
        pytest.param(Derived(), 20, 120.5, 121, None, id="the first is not held to the default"),
        pytest.param(Derived(), 20, 2, 10, None, id="the floor"),
        pytest.param(Derived(), 20, 900, 500, None, id="the ceiling"),
        pytest.param(Derived(36, 90), 113, 72, 45, 72, id="a quarter up"),
        pytest.param(Derived(50, 90), 30, 12, 38, 12, id="rounding keeps within a quarter"),
    ],
)
def test_the_next_session_budget(last, sessions, p90, usd, held_from):
    made = next_budget(last, TODAY, sessions, 90, p90)
    assert (made.usd, made.held_from_usd) == (usd, held_from)


def derive(times=1, *given):
    """Forty sessions of $1 to $40, and one with no price."""
    turns = [
        {"session_id": f"s{n}", "model": "claude-haiku-4-5", "input_tokens": 100_000 * times}
        for n in range(1, 41)
        for _ in range(10 * n)
    ]
    events = [
        {"kind": "decision_answer", "target": f"d{n}"}
        | {"detail": f'{{"answer": "{word}", "of": "budget_tip"}}'}
        for n, word in enumerate(given)
    ]
    unpriced = {"session_id": "x", "model": "homegrown", "input_tokens": 1}
    coach_figures.derive_budget(run_of(30, turns=[*turns, unpriced], events=events))
    return derived_budget()


@pytest.mark.parametrize(
    ("given", "usd"),
    [
        pytest.param((), 36, id="the p90"),
        pytest.param(("expected", "expected"), 36, id="two answers are too few"),
        pytest.param(("expected", "ack", "snooze"), 36, id="under half expected"),
        pytest.param(("expected", "expected", "ack", "ack"), 38, id="half expected gives the p95"),
    ],
)
def test_the_budget_is_read_off_the_users_sessions(home, given, usd):
    assert (derive(1, *given).usd, derived_budget().sessions) == (usd, 40)
    assert f"of its ${usd}.00 budget" in Talk(home, budget=50).turn(20)  # $50 is nobody's own


def test_the_budget_is_derived_again_after_a_week(monkeypatch):
    derive()
    later(monkeypatch, 6 * DAY)
    assert derive(2).usd == 36
    later(monkeypatch, 7 * DAY)
    assert (derive(2).usd, derived_budget().held_from_usd) == (45, 72)


def test_a_refresh_is_started_at_most_hourly(home, monkeypatch):
    started, talk = [], Talk(home)
    monkeypatch.setattr(background, "start_refresh", started.append)
    talk.turn()
    assert started == []
    monkeypatch.setenv("TOKENOPS_STORAGE_BACKGROUND_REFRESH", "true")
    for minutes, count in ((0, 1), (59, 1), (60, 2)):
        later(monkeypatch, minutes * MINUTE)
        talk.turn()
        assert started == ["--prices"] * count


@pytest.mark.parametrize(("disabled", "requests"), [(False, [0, 0, 1, 1, 3, 3]), (True, [0] * 6)])
def test_prices_are_fetched_daily_and_a_failure_is_retried(monkeypatch, disabled, requests):
    lists = [ROOT / f"fixtures/prices/{name}.json" for name in ("litellm", "models_dev")]
    replies = reply(status="404 Not Found"), *(reply(file.read_bytes()) for file in lists)
    with serving(*replies) as (url, asked):
        configure(
            pricing__sources={"litellm": url, "models_dev": url},
            pricing__refresh__disabled=disabled,
        )
        counts = []
        for hours in (0, 23, 24, 25, 28, 40):
            later(monkeypatch, hours * HOUR)
            fetch_if_due()
            counts.append(len(asked))
    assert counts == requests
