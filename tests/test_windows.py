"""What is believed of a window's readings, and the pace that follows."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from support import DAY, HOUR, MINUTE, NOW, run_of
from tokenops.transforms.contracts.base import contract_of

WEEK = 10_080
CODEX = {"provider": "openai", "series": "codex", "harness": "codex"}


def reading(used, ago=MINUTE, resets_in=3 * HOUR, minutes=300, session="a", now=NOW, **more):
    return {
        "provider": "anthropic",
        "kind": "window",
        "series": "claude",
        "used_percent": used,
        "time": now - ago,
        "resets_at": None if resets_in is None else now + resets_in,
        "window_minutes": minutes,
        "session_id": session,
    } | more


def stage(name, *readings):
    frame = run_of(35, readings=readings)[name].collect()
    return contract_of(name).validate(frame).to_dicts()


def pace(*readings):
    [window] = stage("window_pace", *readings)
    return window


def story(text, **more):
    """`a60 b20`: session a reads 60%, and ten minutes later session b reads 20%."""
    steps = text.split()
    return [
        reading(int(step[1:]), (len(steps) - at) * 10 * MINUTE, session=step[0], **more)
        for at, step in enumerate(steps)
    ]


def test_the_worked_example_runs_out_in_about_a_day():
    window = pace(reading(56, resets_in=5 * DAY + 18 * HOUR, minutes=WEEK))
    assert window["delta_percent"] == 38
    assert (window["runs_out_at"] - NOW) / HOUR == pytest.approx(30 * 44 / 56)
    assert window["running_out"]


@pytest.mark.parametrize(
    ("used", "left", "delta", "out_in", "lasts", "alert"),
    [
        pytest.param(20, 3 * HOUR, -20, None, True, False, id="behind"),
        pytest.param(40, 3 * HOUR, 0, None, True, False, id="even just lasts"),
        pytest.param(40.3, 3 * HOUR, 0, None, True, False, id="so does a lead that rounds to none"),
        pytest.param(50, 4 * HOUR, 30, HOUR, False, True, id="ahead"),
        pytest.param(64, 2 * HOUR, 4, 101.25 * MINUTE, False, False, id="barely ahead"),
        pytest.param(25, 285 * MINUTE, 20, 45 * MINUTE, False, False, id="a fast start"),
        pytest.param(4, 277 * MINUTE, -4, None, True, False, id="behind from the start"),
        pytest.param(0, 3 * HOUR, None, None, None, False, id="unused"),
        pytest.param(100, 3 * HOUR, 60, None, None, False, id="used up"),
        pytest.param(30, None, None, None, None, False, id="no reset"),
    ],
)
def test_pace_in_five_hours(used, left, delta, out_in, lasts, alert):
    window = pace(reading(used, resets_in=left))
    assert window["used_percent"] == used
    assert window["state"] == ("used_up" if used == 100 else "open")
    assert window["runs_out_at"] == (out_in and NOW + out_in)
    assert (window["delta_percent"], window["lasts"], window["running_out"]) == (
        delta,
        lasts,
        alert,
    )


def test_a_minute_into_the_week_forecasts_nothing():
    window = pace(reading(1, timedelta(seconds=1), 7 * DAY - MINUTE, WEEK))
    assert (window["runs_out_at"], window["running_out"]) == (None, False)


def test_the_vendor_says_when_a_window_opened_whatever_was_done_here():
    turn = {"time": NOW - 140 * MINUTE, "input_tokens": 5}
    run = run_of(turns=[turn], readings=[reading(80, resets_in=90 * MINUTE)])
    [window] = run["window_pace"].collect().to_dicts()
    assert (window["used_percent"], window["opened_at"]) == (80, NOW - 210 * MINUTE)
    assert run_of(turns=[turn])["window_pace"].collect().is_empty()


@pytest.mark.parametrize(
    ("minutes", "name"),
    [
        (300, "Session"),
        (WEEK, "Weekly"),
        (43_200, "30-day"),
        (1440, "Daily"),
        (240, "4-hour"),
        (299, "299-minute"),
        (None, "Window"),
    ],
)
def test_a_window_is_named_by_its_length(minutes, name):
    assert pace(reading(5, minutes=minutes, **CODEX))["name"] == name


def test_a_window_the_vendor_dropped_disappears():
    both = [reading(30, HOUR, **CODEX), reading(9, HOUR, DAY, WEEK, **CODEX)]
    assert len(stage("window_pace", *both)) == 2
    assert pace(*both, reading(10, MINUTE, DAY, WEEK, **CODEX))["name"] == "Weekly"


def test_a_status_line_that_repeats_only_what_changed_drops_no_window():
    weekly = reading(10, MINUTE, DAY, WEEK)
    assert len(stage("window_pace", reading(30, HOUR), weekly)) == 2
    assert pace(reading(30, 3 * DAY, -3 * DAY + HOUR), weekly)["name"] == "Weekly"


def test_each_limit_is_its_own_series():
    other = CODEX | {"series": "codex_bengalfox"}
    found = stage("window_pace", reading(70, HOUR, **CODEX), reading(0, **other))
    assert {each["name"]: each["used_percent"] for each in found} == {
        "Session": 70,
        "Session · codex_bengalfox": 0,
    }


def test_accounts_share_nothing():
    found = stage("window_pace", reading(90, HOUR, account="one"), reading(5, account="two"))
    assert {each["account"]: each["used_percent"] for each in found} == {"one": 90, "two": 5}


@pytest.mark.parametrize(
    "wrong",
    [
        reading(1_790_000_000),
        reading(-1),
        reading(None),
        reading(float("nan")),
        reading(50, resets_in=400 * DAY),
        reading(50, resets_in=-HOUR),
        reading(50, kind="spend"),
    ],
)
def test_an_impossible_reading_is_dropped(wrong):
    assert pace(reading(1, HOUR), wrong)["used_percent"] == 1


@pytest.mark.parametrize(
    ("text", "used", "opened_minutes_ago"),
    [
        pytest.param("a60 b20", 60, 120, id="an idle terminal"),
        pytest.param("b20 a60 b20 b20 b20", 60, 120, id="that keeps redrawing"),
        pytest.param("a60 b20 c30 d35", 60, 120, id="several idle terminals"),
        pytest.param("a60 b20 b62", 62, 120, id="one that wakes"),
        pytest.param("b57 a60 b58 b59", 60, 120, id="answers out of order"),
        pytest.param("a80 a0 a80", 80, 120, id="a blip"),
        pytest.param("a80 a0 a0 a1 a81", 81, 120, id="a longer blip"),
        pytest.param("a80 a0", 80, 120, id="a drop not yet confirmed"),
        pytest.param("a80 a0 a1 a2", 2, 30, id="a drop that lasts"),
        pytest.param("a80 a0 a0", 0, 20, id="a drop that is held"),
        pytest.param("a80 a10 a12", 12, 30, id="a drop seen late"),
        pytest.param("a80 b1 b2 b3", 3, 20, id="a drop that a new session sees"),
        pytest.param("b75 a80 a0 a1 b75 c70", 1, 40, id="idle terminals after a drop"),
        pytest.param("a80 a0 a9 a20 a30 a1 a2", 2, 20, id="two drops"),
    ],
)
def test_what_is_believed_of_one_reset_time(text, used, opened_minutes_ago):
    window = pace(*story(text))
    assert (window["used_percent"], window["opened_at"]) == (
        used,
        NOW - opened_minutes_ago * MINUTE,
    )


def test_one_turn_codex_sessions_can_show_a_drop():
    assert pace(*story("a80 b1 c2", **CODEX))["used_percent"] == 2


def test_a_drop_that_lasts_restarts_the_pace():
    readings = story("a80 a0 a5 a10 a20 a25 a50")  # from nothing an hour ago, with three to go
    window = pace(*readings)
    assert (window["delta_percent"], window["runs_out_at"]) == (25, NOW + HOUR)
    instances = [(i["peak_percent"], i["ended_at"]) for i in stage("window_instances", *readings)]
    assert instances == [(80, NOW - HOUR), (50, NOW + 3 * HOUR)]


def test_an_early_reset_that_moves_the_reset_time():
    readings = [
        reading(90, 3 * DAY, 2 * DAY, WEEK),
        reading(10, DAY, 5 * DAY, WEEK, "b"),
        reading(90, MINUTE, 2 * DAY, WEEK),  # the idle terminal again
    ]
    old, new = stage("window_instances", *readings)
    assert (old["peak_percent"], old["ended_at"], old["ended"]) == (90, NOW - 2 * DAY, True)
    assert (new["opened_at"], new["ended"]) == (NOW - 2 * DAY, False)
    assert pace(*readings)["used_percent"] == 10


def test_a_reset_time_that_the_vendor_takes_back_was_a_blip():
    readings = [reading(80, HOUR), reading(0, 30 * MINUTE, 270 * MINUTE), reading(81)]
    assert [each["peak_percent"] for each in stage("window_instances", *readings)] == [81]


def test_a_reset_that_wobbles_is_one_window():
    wobble = timedelta(seconds=0.4)
    readings = [reading(70 + n, (9 - n) * MINUTE, HOUR + n % 2 * wobble) for n in range(5)]
    assert [each["peak_percent"] for each in stage("window_instances", *readings)] == [74]


def test_a_window_nobody_began_is_no_instance():
    idle = [reading(0, n * HOUR, (5 - n) * HOUR, **CODEX) for n in (3, 2)]
    found = stage("window_instances", *idle, reading(7, resets_in=4 * HOUR, **CODEX))
    assert [each["peak_percent"] for each in found] == [7]


@pytest.mark.parametrize("resets_in", [-HOUR, timedelta(0), None])
def test_after_its_reset_a_window_has_no_figure(resets_in):
    window = pace(reading(100, 5 * HOUR, resets_in))
    figures = [window[name] for name in ("used_percent", "delta_percent", "runs_out_at")]
    assert (window["state"], figures, window["running_out"]) == ("reset", [None] * 3, False)


@pytest.mark.parametrize(
    "now",
    [
        pytest.param(datetime(2026, 3, 30, 12, tzinfo=UTC), id="clocks went forward"),
        pytest.param(datetime(2026, 10, 26, 12, tzinfo=UTC), id="clocks went back"),
        pytest.param(datetime(2028, 3, 1, 12, tzinfo=UTC), id="a leap month ended"),
    ],
)
def test_a_week_is_168_hours_whatever_the_calendar_does(now, monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
    monkeypatch.setenv("TZ", "Europe/Berlin")
    window = pace(reading(50, resets_in=126 * HOUR, minutes=WEEK, now=now))
    assert (window["delta_percent"], window["runs_out_at"]) == (25, now + 42 * HOUR)


@pytest.mark.parametrize("seed", range(10))
def test_terminals_that_redraw_at_random_leave_the_true_peaks(seed):
    rng, heard, readings, peaks = random.Random(seed), {}, [], []
    for window in range(6, 0, -1):
        used, resets_in = 0, (8 - 5 * window) * HOUR
        for minute in range(1, 110, 3):
            session = rng.choice("abcd")
            if minute == 1 or rng.random() < 0.5:
                used += rng.randint(1, 2)
                heard[session] = used, resets_in + timedelta(seconds=rng.random())
            if session in heard:
                figure, resets = heard[session]
                ago = 5 * HOUR - resets_in - minute * MINUTE
                readings.append(reading(figure, ago, resets, session=session))
        peaks.append(used)
    rng.shuffle(readings)
    assert [each["peak_percent"] for each in stage("window_instances", *readings)] == peaks
