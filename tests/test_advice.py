from collections import Counter
from datetime import UTC, datetime
from io import StringIO
from itertools import pairwise
from random import Random

import polars as pl
import pytest
from rich.console import Console

from support import DAY, HOUR, MINUTE, NOW, ROOT, run_of, tokenops, tokenops_json
from tokenops.pipelines.demo.home import write_home
from tokenops.pipelines.results import stored
from tokenops.reports.answer import Context
from tokenops.reports.findings import worded
from tokenops.reports.plans.advise import build
from tokenops.reports.plans.advise_options import AdviseOptions
from tokenops.reports.plans.advise_view import view
from tokenops.settings.plan_history import Binding

THEN = datetime(2026, 10, 4, 12, tzinfo=UTC)  # while Max 20x was twenty times Pro in both windows
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
SESSION, WEEK, MONTH = 300, 10_080, 30.436875
PRO, MAX_5X, MAX_20X, API = "claude-pro", "claude-max-5x", "claude-max-20x", "pay-as-you-go"
CODEX = {"provider": "openai", "series": "codex", "harness": "codex"}


@pytest.fixture(autouse=True)
def _then(home, monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", THEN.isoformat())


@pytest.fixture
def today(monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", NOW.isoformat())


def on(plan, since=LONG_AGO, account=None, provider="anthropic"):
    return Binding(provider, plan, since, since, account)


def window(opened, minutes, *points, **more):
    """The readings of one window. A point is the time since it opened, and the share used."""
    same = {"provider": "anthropic", "kind": "window", "series": "claude"}
    same |= {"window_minutes": minutes, "resets_at": opened + minutes * MINUTE}
    return [same | {"time": opened + gone, "used_percent": used} | more for gone, used in points]


def four_weeks(peak, now=THEN, **more):
    """A quarter of each week's use is gone after its first day."""
    points = (DAY, peak / 4), (4 * DAY, peak)
    return [r for n in range(4, 0, -1) for r in window(now - 7 * n * DAY, WEEK, *points, **more)]


def worth(usd, now=THEN, **more):
    """A turn of that list value, at $20 for a million output tokens."""
    turn = {"provider": "anthropic", "model": "claude-opus-5-6", "tier": "standard"}
    return turn | {"time": now - DAY, "output_tokens": round(usd * 50_000)} | more


def replay(plans, readings, turns=()):
    return run_of(30, {"plan_bindings": plans}, readings=readings, turns=turns)


def advise(*history):
    return build(AdviseOptions(), Context(replay(*history), [], 0, False)).providers


def tiers(advice):
    return {option.plan: option for option in advice.options if option.kind == "plan"}


def table(advice):
    return [
        (
            o.plan,
            o.overflow,
            o.lockouts,
            o.blocked_hours / 24,
            o.peak_percent,
            round(o.monthly_usd, 2),
        )
        for o in advice.options
    ]


def test_a_fifth_of_max_20x_fits_max_5x_and_locks_pro_out_every_week():
    [advice] = advise([on(MAX_20X)], four_weeks(20), [worth(252)])

    assert (advice.days, advice.windows, advice.confidence) == (27, 4, "medium")
    assert table(advice) == [
        (PRO, False, 4, 24, 400, 20),
        (MAX_5X, False, 0, 0, 80, 100),
        (MAX_20X, False, 0, 0, 20, 200),
        (PRO, True, 0, 0, 400, 233.06),
        (API, False, 0, 0, None, 284.08),
    ]
    assert [round(o.saves_usd, 2) for o in advice.options] == [180, 100, 0, -33.06, -84.08]
    assert (advice.recommendation.action, advice.recommendation.plan) == ("switch", MAX_5X)
    assert advice.notes == []


@pytest.mark.usefixtures("today")
def test_the_same_plan_today_is_ten_times_pro_and_hides_the_five_hour_window():
    [advice] = advise([on(MAX_20X)], four_weeks(20, NOW), [worth(252, NOW)])

    assert table(advice) == [
        (PRO, False, 4, 20, 200, 20),  # half of the peak is a third of the way from day 1 to 4
        (MAX_5X, False, 0, 0, 40, 100),
        (MAX_20X, False, 0, 0, 20, 200),
        (PRO, True, 0, 0, 200, 162.04),
        (API, False, 0, 0, None, 284.08),
    ]
    assert [option.floor for option in tiers(advice).values()] == [True, True, False]
    assert (advice.recommendation.action, advice.recommendation.plan) == ("switch", MAX_5X)
    assert "5-hour limit" in advice.recommendation.reason


@pytest.mark.usefixtures("today")
def test_a_window_that_the_vendor_reports_is_replayed_though_the_catalog_has_none():
    spent = window(NOW - 3 * DAY, SESSION, (HOUR, 50), (2 * HOUR, 100))

    [advice] = advise([on(MAX_20X)], spent + four_weeks(20, NOW), [worth(252, NOW)])

    assert (tiers(advice)[MAX_5X].lockouts, tiers(advice)[MAX_5X].floor) == (1, False)
    assert any("You ran out" in note for note in advice.notes)


def test_readings_on_either_side_of_a_change_of_terms_have_their_own_multiple(monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", (now := datetime(2026, 11, 13, tzinfo=UTC)).isoformat())

    [advice] = advise([on(MAX_20X)], four_weeks(30, now))

    assert tiers(advice)[MAX_5X].lockouts == 2  # 30% of 20x is too much for it, and of 10x is not
    assert tiers(advice)[MAX_20X].peak_percent == 60


@pytest.mark.usefixtures("today")
def test_a_tier_with_no_five_hour_limit_is_never_locked_out_by_one():
    spent = [r for n in (3, 9) for r in window(NOW - n * DAY, SESSION, (HOUR, 50), (2 * HOUR, 100))]

    [advice] = advise([on(MAX_5X)], spent + four_weeks(50, NOW), [worth(2000, NOW)])

    assert (tiers(advice)[MAX_5X].lockouts, tiers(advice)[MAX_5X].blocked_hours) == (2, 6)
    assert (tiers(advice)[MAX_20X].lockouts, tiers(advice)[MAX_20X].peak_percent) == (0, 25)
    assert not any(option.floor for option in advice.options)
    assert any("You ran out" in note for note in advice.notes)


@pytest.mark.parametrize(
    ("plan", "peak", "usd", "expected"),
    [
        pytest.param(MAX_5X, 80, 500, ("stay", MAX_5X, False), id="nothing cheaper fits"),
        pytest.param(MAX_5X, 10, 500, ("switch", PRO, False), id="a smaller tier fits"),
        pytest.param(MAX_5X, 25, 108, ("switch", PRO, True), id="a little overflow is cheaper"),
        pytest.param(MAX_5X, 80, 27, ("switch", API, False), id="hardly any work"),
        pytest.param(MAX_5X, 80, 85, ("stay", MAX_5X, False), id="under ten dollars saved"),
        pytest.param(
            "claude-team-premium",
            90,
            101,
            ("stay", "claude-team-premium", False),
            id="under a tenth saved",
        ),
        pytest.param(PRO, 100, 17, ("switch", API, False), id="any saving when locked out"),
        pytest.param(PRO, 100, 500, ("upgrade", MAX_5X, False), id="the next tier that fits"),
        pytest.param(MAX_20X, 100, 5000, ("stay", MAX_20X, False), id="no larger tier"),
    ],
)
def test_the_recommendation(plan, peak, usd, expected):
    [advice] = advise([on(plan)], four_weeks(peak), [worth(usd)])

    chosen = advice.recommendation
    assert (chosen.action, chosen.plan, chosen.overflow) == expected


@pytest.mark.parametrize(
    ("blocked", "fits"),
    [
        pytest.param([153], True, id="one short lockout"),
        pytest.param([155], False, id="too long"),
        pytest.param([10, 10], False, id="two lockouts"),
    ],
)
def test_a_tier_fits_with_a_lockout_of_two_hours_a_month(blocked, fits):
    readings = window(THEN - 40 * DAY, WEEK, (DAY, 1))
    for day, minutes in enumerate(blocked, 1):
        readings += window(THEN - day * DAY, SESSION, ((SESSION - minutes) * MINUTE, 20))
    run = run_of(60, {"plan_bindings": [on(MAX_5X)]}, readings=readings)
    # 39 days of readings allow 39 / 30.44 of each limit: 1.28 lockouts and 153.8 minutes.

    pro = run["plan_options"].filter(plan=PRO, kind="plan").collect()

    assert pro["acceptable"].item() == fits


def test_a_lockout_inside_another_is_counted_once():
    opened = THEN - 8 * DAY
    readings = window(opened, WEEK, (DAY, 10), (3 * DAY, 30))  # Pro is full after two days
    readings += window(opened + 44 * HOUR, SESSION, (HOUR, 20))  # from 3 hours before that
    readings += window(opened + 4 * DAY, SESSION, (HOUR, 20))

    pro = tiers(advise([on(MAX_5X)], readings)[0])[PRO]

    assert (pro.lockouts, pro.blocked_hours) == (1, 5 * 24 + 3)


def test_a_lockout_ends_with_an_early_reset_or_with_the_period():
    readings = window(THEN - 9 * DAY, WEEK, (DAY, 20))
    readings += window(THEN - 5 * DAY, WEEK, (HOUR, 1), (3 * DAY, 20))

    pro = tiers(advise([on(MAX_5X)], readings)[0])[PRO]

    assert (pro.lockouts, pro.blocked_hours) == (2, (3 + 2) * 24)


@pytest.mark.parametrize(
    ("after", "windows", "lockouts", "days"),
    [
        pytest.param((15, 16, 20), 1, 1, 6, id="the share was scaled down"),
        pytest.param((1, 5, 20), 2, 2, 2 + 3, id="the window began again"),
    ],
)
def test_an_upgrade_inside_a_window(after, windows, lockouts, days):
    opened = THEN - 8 * DAY
    later = zip((3 * DAY, 4 * DAY, 6 * DAY), after, strict=True)
    readings = window(opened, WEEK, (DAY, 20), (2 * DAY, 60), *later)

    [advice] = advise([on(MAX_5X), on(MAX_20X, opened + 2.5 * DAY)], readings)

    pro = tiers(advice)[PRO]
    assert (advice.windows, pro.lockouts, pro.peak_percent) == (windows, lockouts, 400)
    assert pro.blocked_hours == days * 24


def test_each_account_has_its_own_plan_readings_and_turns():
    readings = four_weeks(20) + four_weeks(90, account="a2")
    turns = [worth(270), worth(54, account="a2"), worth(999, credential="key")]

    first, second = advise([on(MAX_20X), on(PRO, account="a2")], readings, turns)

    assert (first.account, first.plan, second.account, second.plan) == ("a1", MAX_20X, "a2", PRO)
    assert (tiers(first)[PRO].peak_percent, tiers(second)[PRO].peak_percent) == (400, 90)
    prices = [each.options[-1].monthly_usd for each in (first, second)]
    assert prices == pytest.approx([10 * MONTH, 2 * MONTH])


def test_another_agent_on_the_only_subscription_counts_from_the_first_reading():
    turns = [worth(27), worth(54, harness="pi", account="p"), worth(500, time=THEN - 29 * DAY)]

    [advice] = advise([on(MAX_20X)], four_weeks(20), turns)

    assert advice.options[-1].monthly_usd == pytest.approx(3 * MONTH)


@pytest.mark.parametrize(
    ("turns", "price"),
    [
        pytest.param([], None, id="no turns"),
        pytest.param([worth(1, model="unheard-of")], None, id="no prices"),
        pytest.param([worth(27), worth(1, model="unheard-of")], MONTH, id="half unpriced"),
    ],
)
def test_an_unknown_api_price_is_not_a_bargain(turns, price):
    [advice] = advise([on(MAX_5X)], four_weeks(80), turns)

    assert advice.options[-1].monthly_usd == pytest.approx(price)
    assert advice.recommendation.action == "stay"


def test_a_per_seat_tier_is_an_option_only_for_those_on_it():
    [advice] = advise([on("claude-team-premium")], four_weeks(16))

    peaks = {plan: option.peak_percent for plan, option in tiers(advice).items()}
    assert peaks == {PRO: 100, MAX_5X: 20, "claude-team-premium": 16, MAX_20X: 5}


@pytest.mark.usefixtures("today")
def test_chatgpt_tiers_are_replayed_once_they_have_multiples():
    [advice] = advise([on("gpt-pro-20x", provider="openai")], four_weeks(40, NOW, **CODEX))

    assert [option.peak_percent for option in tiers(advice).values()] == [800, 80, 40, 16]
    assert advice.recommendation.plan == "gpt-pro-5x"


@pytest.mark.parametrize(
    ("plans", "readings", "said"),
    [
        pytest.param(
            [on("gpt-pro-20x", provider="openai")],
            four_weeks(40, **CODEX),
            "not modelled",
            id="no multiples yet",
        ),
        pytest.param([on("claude-enterprise")], [], "not modelled", id="no tiers"),
        pytest.param([on(PRO)], [], "statusline install", id="no readings"),
        pytest.param([], four_weeks(40), "plan set anthropic", id="no plan"),
    ],
)
def test_what_cannot_be_replayed_says_why(plans, readings, said):
    [advice] = advise(plans, readings)

    assert (advice.options, advice.recommendation.action) == ([], "none")
    assert said in advice.recommendation.reason


@pytest.mark.parametrize(
    ("readings", "confidence", "found"),
    [
        pytest.param(four_weeks(20), "medium", 1, id="four weeks"),
        pytest.param(four_weeks(20)[4:], "low", 0, id="thirteen days"),
        pytest.param(four_weeks(20)[:2], "low", 0, id="one weekly window"),
        pytest.param(four_weeks(60), "medium", 0, id="nothing to save"),
    ],
)
def test_the_finding_needs_a_saving_and_some_confidence(readings, confidence, found):
    history = [on(MAX_20X)], readings, [worth(2000)]

    findings = worded(replay(*history)["cheaper_plans"])

    assert advise(*history)[0].confidence == confidence
    expected = ("info", "Claude Max 5x would save $100.00 a month", "tokenops plan advise")
    assert [(each.level, each.title, each.command) for each in findings] == [expected] * found


def random_windows(rng, minutes, most):
    """Each window's length, reset, end, and demand by the minute it was read, over 28 days."""
    opened = rng.randrange(60)
    while opened < 28 * 1440 - 60:
        resets = opened + minutes
        early = minutes == WEEK and rng.random() < 0.3
        ended = opened + rng.randrange(1440, minutes - 60) if early else resets
        moments = sorted(rng.sample(range(opened + 1, min(ended, 28 * 1440)), 6))
        top = rng.choice([0.15, 0.3, 1]) * most
        demands = sorted(rng.sample(range(1, int(top)), 6))
        yield minutes, opened, ended, list(zip(moments, demands, strict=True))
        opened = ended + (0 if minutes == WEEK else rng.randrange(2000))


def simulated(windows, room):
    """Walk each window minute by minute, and see when its demand has reached the allowance."""
    blocked, excess, total = set(), Counter(), Counter()
    for minutes, _, ended, points in windows:
        level = dict(points)
        for (start, low), (stop, high) in pairwise(points):
            level |= {
                t: low + (high - low) * (t - start) / (stop - start) for t in range(start, stop)
            }
        demand = 0
        for minute in range(points[0][0], min(ended, 28 * 1440)):
            if (demand := level.get(minute, demand)) >= room:
                blocked.add(minute)
        excess[minutes] += max(0, demand - room)
        total[minutes] += demand
    lockouts = sum(minute - 1 not in blocked for minute in blocked)
    return lockouts, len(blocked), max(excess[minutes] / total[minutes] for minutes in total)


@pytest.mark.parametrize("seed", range(8))
def test_the_replay_agrees_with_a_walk_through_every_minute(seed):
    rng, start = Random(seed), THEN - 28 * DAY
    plans, readings, histories = [], [], {}
    for account, switch, most in (("a1", 28 * 1440 + 1, 2000), ("a2", rng.randrange(40_000), 500)):
        plans += [on(MAX_20X, account=account), on(MAX_5X, start + switch * MINUTE, account)]
        histories[account] = [*random_windows(rng, SESSION, most), *random_windows(rng, WEEK, most)]
        for minutes, opened, _, points in histories[account]:
            shares = [((t - opened) * MINUTE, d / (20 if t < switch else 5)) for t, d in points]
            readings += window(start + opened * MINUTE, minutes, *shares, account=account)

    outcomes = replay(plans, readings)["tier_outcomes"].collect()

    assert len(outcomes) == 6
    for row in outcomes.iter_rows(named=True):
        windows = histories[row["account"]]
        room = {PRO: 100, MAX_5X: 500, MAX_20X: 2000}[row["plan"]]
        lockouts, minutes, share = simulated(windows, room)
        assert row["lockouts"] == lockouts
        assert row["blocked_hours"] * 60 == pytest.approx(minutes, abs=lockouts)
        assert row["overflow_share"] == pytest.approx(share)
        peak = max(points[-1][1] for *_, points in windows)
        assert row["peak_percent"] == pytest.approx(100 * peak / room)
    assert outcomes.filter(pl.col("plan") == PRO)["lockouts"].min() > 0


@pytest.mark.usefixtures("today")
def test_refresh_stores_the_finding_that_the_command_explains(home):
    write_home(home, agents=["codex"], codex_allowances={WEEK: 45_000_000})
    assert stored("cheaper_plans") is None

    tokenops("refresh")

    [advice] = tokenops_json("plan", "advise")["providers"]
    assert (advice["provider"], advice["recommendation"]["plan"]) == ("openai", "gpt-plus")
    assert {"plan", "overflow", "lockouts", "peak_percent", "monthly_usd"} < set(
        advice["options"][0]
    )
    [finding] = worded(run_of()["known_advice"])
    assert finding.title == "ChatGPT Plus would save $80.00 a month"


def test_the_table_in_the_docs_is_what_an_80_column_terminal_shows():
    run = replay([on(MAX_20X)], four_weeks(20), [worth(252)])
    console = Console(width=80, file=StringIO())

    for part in view(build(AdviseOptions(), Context(run, [], 0, False))):
        console.print(part)

    example = (ROOT / "docs/advice.md").read_text(encoding="utf-8").split("```")[1].splitlines()[1:]
    shown = [line.rstrip() for line in console.file.getvalue().splitlines()]
    assert shown[: len(example)] == example


def test_more_than_ninety_days_is_refused():
    done = tokenops("plan", "advise", "--days", "91", check=False)

    assert (done.returncode, done.stdout) == (2, "")
    assert "from 1 to 90" in done.stderr


@pytest.mark.parametrize(("days", "plan"), [(6, MAX_20X), (7, API)])
def test_metered_prices_need_a_week_to_be_recommended(days, plan):
    readings = window(THEN - days * DAY - HOUR, WEEK, (HOUR, 70))
    [advice] = advise([on(MAX_20X)], readings, [worth(1)])
    assert advice.recommendation.plan == plan
    assert any("too few to recommend" in note for note in advice.notes) == (plan != API)


def test_another_agents_turns_on_the_plan_are_priced_too(today):
    turns = [worth(28, NOW, harness="pi", provider="openai-codex", account="p1")]
    [advice] = advise([on("gpt-plus", provider="openai")], four_weeks(10, NOW, **CODEX), turns)
    assert advice.options[-1].monthly_usd == pytest.approx(28 * MONTH / 27)
