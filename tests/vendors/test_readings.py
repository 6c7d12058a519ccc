"""From a vendor's figures, through the spool, to what a person sees."""

from datetime import timedelta

import pytest
from test_glance import drawn, glanced, room, turn
from test_windows import reading

from support import DAY, HOUR, MINUTE, NOW, read_home, run_of, tokenops, tokenops_json
from tokenops.pipelines.vendors import polls
from tokenops.pipelines.vendors.definition import load
from tokenops.pipelines.vendors.outcome import Figure, Outcome
from tokenops.pipelines.vendors.rows import spool_figures
from tokenops.reports.plans import headroom_view
from tokenops.sinks.html.render import TEMPLATES


@pytest.fixture
def answered(monkeypatch):
    def spool(tag, *figures, ago=MINUTE, account="a1", **more):
        with monkeypatch.context() as then:
            then.setenv("TOKENOPS_NOW", (NOW - ago).isoformat())
            spool_figures(load(tag), Outcome("ok", list(figures), **more), account)

    return spool


def stored():
    return read_home(("readings",))[0]["readings"].to_dicts()


def credit(amount, unit="USD"):
    return Figure("balance", amount=amount, unit=unit)


def window(used, minutes=300, resets_in=2 * HOUR, name=""):
    return Figure("window", name, used, minutes, resets_in and NOW + resets_in)


def shares(*more):
    (plan,) = room(readings=[*stored(), *more]).plans
    return {each.name: each.used_percent for each in plan.windows}


def test_credit_keeps_its_unit_and_only_the_last_answer_counts(answered):
    answered("deepseek-account", credit(99), credit(5, "EUR"), ago=HOUR)
    answered("deepseek-account", credit(40, "CNY"), credit(-1.35), blocked=True)
    answered("poe-account", credit(612_400, "points"))

    seen = glanced(readings=stored())

    assert [(c.provider, c.plan, c.balance_usd, c.blocked, c.overage_risk) for c in seen.plans] == [
        ("deepseek", "pay-as-you-go", -1.35, True, "unknown"),
        ("poe", "pay-as-you-go", None, False, "unknown"),
    ]
    text = drawn(seen, 80)
    assert all(part in text for part in ("-$1.35", "40.00 CNY", "612,400 points", "turning"))
    assert "EUR" not in text
    assert drawn(glanced(layout="oneline", readings=stored())).strip() == (
        "DeepSeek -$1.35 left · 40.00 CNY left | Poe 612,400 points left"
    )


@pytest.mark.parametrize(
    ("unit", "limit", "expected", "words"),
    [
        ("USD", 20, (7.63, 20, 38.15), "Spend: $7.63 of $20.00, reported."),
        ("EUR", 20, (None, None, 38.15), "Spent this month: 7.63 EUR of 20.00 EUR."),
        ("USD", None, (7.63, None, None), "Spent this month: $7.63."),
    ],
)
def test_spend_is_held_to_the_limit_now_in_force(answered, unit, limit, expected, words):
    answered("litellm-account", Figure("spend", amount=9, limit=10, unit="USD"), ago=HOUR)
    spend = Figure("spend", amount=7.63, limit=limit, unit=unit, period="this month")
    answered("litellm-account", spend)

    result = room(readings=stored())

    (plan,) = result.plans
    assert (plan.spend_usd, plan.spend_limit_usd, plan.spend_pct) == expected
    assert words in drawn(result, view=headroom_view.view)


def test_a_month_that_has_ended_shows_no_spend(answered):
    answered(
        "openai-admin", Figure("spend", amount=9, unit="USD", resets_at=NOW - DAY), ago=2 * DAY
    )

    assert room(readings=stored()).plans == []


def test_windows_with_no_plan_named_are_a_subscription(answered):
    answered("zai-account", window(34), window(57, 10_080, 3 * DAY), window(9, None, None, "Pass"))

    (plan,) = room(readings=stored()).plans

    assert (plan.plan, plan.signal_quality, plan.left_percent) == ("subscription", "vendor", 43)
    assert [each.name for each in plan.windows] == ["Weekly", "Session", "Pass"]


def test_a_seller_of_tokens_with_no_reading_gets_an_estimate_of_the_month():
    turns = [turn(3, provider="openrouter"), turn(6, ago=5 * DAY, provider="openrouter"), turn(9)]

    (plan,) = room(turns=turns).plans

    assert (plan.provider, plan.plan) == ("openrouter", "pay-as-you-go")
    assert (plan.spend_usd, plan.spend_source) == (pytest.approx(3), "estimate")


@pytest.mark.parametrize(
    ("line_used", "line_ago", "session"), [(45, MINUTE, 45), (20, HOUR, 30)], ids=["newer", "older"]
)
def test_the_newer_figure_wins_each_window_and_the_others_stay(
    answered, line_used, line_ago, session
):
    week = (window(60, 10_080, 3 * DAY), window(9, 10_080, 3 * DAY, "sonnet"))
    answered("claude-code-oauth", window(30), *week, ago=30 * MINUTE)
    line = reading(line_used, resets_in=2 * HOUR) | {"time": NOW - line_ago, "account": "a1"}

    assert shares(line) == {"Session": session, "Weekly": 60, "Weekly · sonnet": 9}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        pytest.param([[window(30), window(9, name="x")], [window(31)]], 31, id="one is dropped"),
        pytest.param([[window(80)], [window(0)]], 80, id="a lone fall may be a blip"),
        pytest.param([[window(80)], [window(0)], [window(2)]], 2, id="a fall that lasts"),
        pytest.param([[window(u, resets_in=None)] for u in (40, 38, 36)], 36, id="rolling"),
    ],
)
def test_a_window_follows_the_vendors_answers(answered, answers, expected):
    for left, figures in enumerate(reversed(answers)):
        answered("zai-account", *figures, ago=MINUTE + left * 15 * MINUTE)

    assert shares() == {"Session": expected}


def test_a_replaced_key_leaves_no_card_and_a_second_key_has_its_own(answered):
    answered("deepseek-account", credit(1), account="old", ago=DAY)
    answered("deepseek-account", credit(2), account="one", ago=3 * HOUR)
    answered("deepseek-account", credit(3), account="one", ago=30 * MINUTE)
    answered("deepseek-account", credit(4), account="two")

    found = {plan.account: plan.balance_usd for plan in room(readings=stored()).plans}

    assert found == {"one": 3, "two": 4}


def test_a_failing_source_shows_its_last_figure_with_the_cause_and_the_age(answered):
    answered("deepseek-account", credit(17.35), ago=3 * HOUR)
    with polls.editing() as known:
        last = polls.Poll("deepseek-account", "DeepSeek", "", "a1", 900, NOW, NOW, "refused")
        last.failures, last.good_at = 2, NOW - timedelta(hours=2, minutes=30)
        known["deepseek-account"] = last

    text = drawn(room(readings=stored()), view=headroom_view.view)

    assert "Credit left: $17.35 (2h 30m ago)." in text
    assert "DeepSeek refused the credential; last read 2h 30m ago." in text


def test_a_window_goes_when_the_vendor_lists_only_credit(answered):
    answered("kilo-account", window(30, None, None, "Kilo Pass"), credit(10), ago=HOUR)
    answered("kilo-account", credit(9))

    (plan,) = room(readings=stored()).plans

    assert (plan.plan, plan.windows, plan.balance_usd) == ("pay-as-you-go", [], 9)


def test_the_page_fills_a_ring_for_any_window_and_calls_no_unseen_use_nothing(answered):
    answered("kilo-account", window(30, None, None, "Kilo Pass"), credit(10.25))
    seen = glanced(readings=stored())

    card = TEMPLATES.get_template("plans.html").module.plan_card(seen.plans[0], "Kilo", seen)

    assert all(part in card for part in ('dasharray="70 100"', "$10.25", "No turn seen here"))
    assert "nothing" not in card


def test_a_day_read_in_two_widths_is_counted_once(answered):
    midnight = NOW.replace(hour=0, minute=0, second=0)

    def bucket(days_ago, hour, minutes, tokens):
        starts = midnight - days_ago * DAY + hour * HOUR
        return Figure("bucket", "", None, minutes, starts_at=starts, output_tokens=tokens)

    hours = [bucket(3, 1, 60, 7), bucket(2, 1, 60, 10), bucket(2, 2, 60, 20), bucket(1, 1, 60, 5)]
    answered("vendor-usage-anthropic", *hours, bucket(2, 0, 1440, 30), bucket(1, 0, 1440, 45))

    buckets = run_of(readings=stored())["vendor_buckets"].collect().sort("time")

    expected = [(60, 7), (60, 10), (60, 20), (1440, 45)]
    assert buckets.select("window_minutes", "output_tokens").rows() == expected


def test_an_open_bucket_is_replaced_in_the_lake_and_is_never_a_turn(answered):
    def bucket(tokens, hours):
        return Figure("bucket", "", None, 60, starts_at=NOW - hours * HOUR, input_tokens=tokens)

    answered("vendor-usage-anthropic", bucket(100, 2), bucket(5, 1), ago=50 * MINUTE)
    tokenops("refresh")
    answered("vendor-usage-anthropic", bucket(100, 2), bucket(70, 1))

    query = "select input_tokens as n, (select count(*) from turns) as turns from readings"
    assert tokenops_json("sql", f"{query} order by time") == [
        {"n": 100, "turns": 0},
        {"n": 70, "turns": 0},
    ]
