"""Which turns a plan covers, and what plans cost."""

import csv
import io
import re
from datetime import UTC, datetime

import pytest

from spending import configure, shown, worth
from support import DAY, HOUR, NOW, frame, run_of
from tokenops.pipelines.runner import Run
from tokenops.reports.answer import Context
from tokenops.reports.spend.by_key import build
from tokenops.reports.spend.options import SpendOptions
from tokenops.settings.plan_history import FILE, Binding
from tokenops.settings.state_files import append_line
from tokenops.sinks.focus import caveat, focus_csv
from tokenops.transforms.contracts.base import contract_of

MONTH = 30.436875
CUSTOM = {"route": "customEndpoint"}
CODEX = {"harness": "codex", "provider": "openai", "route": "proxy"}


def bound(plan, provider="anthropic", days_ago=None, **terms):
    since = None if days_ago is None else NOW - days_ago * DAY
    append_line(FILE, Binding(provider, plan, NOW, since, **terms))


def spend(*turns, **chosen):
    options = SpendOptions(**chosen)
    others = {name: frame(name) for name in ("readings", "events")}
    run = Run({"turns": frame("turns", *turns), **others}, options.window())
    return build(options, Context(run, [], 0, False))


def fees(result):
    return [(plan.plan, plan.fee_usd and round(plan.fee_usd * MONTH, 6)) for plan in result.plans]


@pytest.mark.parametrize(
    ("turn", "reason", "billed"),
    [
        pytest.param({}, "covered", 0, id="nothing says otherwise"),
        pytest.param({"credential": "key"}, "api_key", 8, id="a key, at the agreed rate"),
        pytest.param({"route": "bedrock"}, "other_endpoint", 8, id="a cloud"),
        pytest.param(CUSTOM | {"credential": "login"}, "covered", 0, id="a pass-through"),
        pytest.param(CUSTOM, "other_endpoint", 8, id="a gateway"),
        pytest.param({"credential": "key", "model": "new"}, "api_key", None, id="no price"),
        pytest.param(CODEX | {"session_id": "metered"}, "other_endpoint", 10, id="Codex routed"),
        pytest.param(CODEX | {"session_id": "windows"}, "covered", 0, id="Codex with windows"),
        pytest.param({"harness": "opencode"}, "assumed", 0, id="no sign-in recorded"),
        pytest.param({"harness": "pi", "provider": "openai-codex"}, "covered", 0, id="named"),
        pytest.param(CUSTOM | {"provider": "zai", "credential": "key"}, "covered", 0, id="keyed"),
        pytest.param({"provider": "zai", "route": "openrouter"}, "other_endpoint", 10, id="resold"),
        pytest.param({"provider": "fireworks"}, "by_use", 10, id="pay as you go"),
        pytest.param({"account": "work"}, "by_use", 8, id="a spend-limit plan"),
        pytest.param({"provider": "mistral", "credential": "key"}, None, None, id="no plan"),
        pytest.param({"provider": "gemini", "credential": "key"}, "api_key", 10, id="just a key"),
    ],
)
def test_who_pays_for_a_turn(turn, reason, billed):
    plans = "anthropic: claude-pro, openai: gpt-plus, zai: subscription, fireworks: pay-as-you-go"
    configure(f"plans: {{{plans}}}\nplan_limits: {{anthropic: {{rate_factor: 0.8}}}}")
    bound("claude-enterprise", days_ago=5, account="work")
    reading = {"harness": "codex", "kind": "window", "session_id": "windows"}
    run = run_of(turns=[worth(10, provider="anthropic") | turn], readings=[reading])
    rows = contract_of("billed_turns").validate(run["billed_turns"].collect())
    assert rows.select("basis_reason", "billed_usd").rows() == [(reason, pytest.approx(billed))]


def test_with_no_plan_a_key_or_a_cloud_is_billed_and_the_rest_unknown():
    turns = worth(4, credential="key"), worth(2, route="vertex"), worth(30), worth(9, **CUSTOM)
    result = spend(*turns)
    assert (result.total.billed_usd, result.total.unknown_billed_turns) == (6, 2)
    reasons = [(each.provider, each.reason, each.billed_usd) for each in result.reasons]
    assert reasons == [("anthropic", "api_key", 4), ("anthropic", "other_endpoint", 2)]
    assert "Billed $4.00: 1 anthropic turn used an API key" in shown(result)


def test_spend_gives_fees_value_and_the_reason_for_a_bill():
    bound("claude-max-5x")
    bound("claude-max-20x", days_ago=2)
    result = spend(worth(30, time=NOW - 3 * DAY), worth(60), worth(4, credential="key"))
    assert fees(result) == [("claude-max-5x", 5 * 100), ("claude-max-20x", 2 * 200)]
    assert [plan.covered_usd for plan in result.plans] == [30, 60]
    assert result.fees.value_multiple == pytest.approx(90 / (900 / MONTH))
    assert (result.total.billed_usd, result.total.plan_covered_usd) == (4, 90)
    text = shown(result)
    assert re.search(r"Plan fees +\$29\.57 .*\nValue per fee +3\.0x", text)
    assert "Billed $4.00: 1 anthropic turn used an API key" in text
    assert "At the US list price: Claude Max, Claude Ultra." in text


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        pytest.param({"since": "all"}, [("claude-pro", 90 * 20)], id="from the first use"),
        pytest.param({"since": "2d"}, [("claude-pro", 2 * 20)], id="an idle plan is paid for"),
        pytest.param({"since": "1d", "until": "2027-03-01"}, [("claude-pro", 20)], id="up to now"),
        pytest.param({"session": "s1"}, [], id="a session has no fee"),
    ],
)
def test_the_days_that_a_fee_is_for(chosen, expected):
    bound("claude-pro")
    assert fees(spend(worth(1, time=NOW - 90 * DAY), **chosen)) == expected


@pytest.mark.parametrize(
    ("accounts", "subscriptions"),
    [
        pytest.param(["a1", "a2"], 2, id="both used"),
        pytest.param(["a1"], 1, id="one long signed out"),
        pytest.param(["a1", "unreported"], 1, id="the plan for all is not another"),
        pytest.param([], 1, id="none used"),
    ],
)
def test_each_account_in_use_pays_once(accounts, subscriptions):
    for account in ("a1", "a2", None):
        bound("claude-pro", account=account, reported=account and "claude_pro")
    result = spend(*(worth(1, account=account) for account in accounts))
    assert fees(result) == [("claude-pro", subscriptions * 7 * 20)]


@pytest.mark.parametrize(
    ("money", "monthly", "said"),
    [
        ("{currency: EUR, per_usd: 0.8}", 250, "Plan fees +46.00 EUR"),
        ("{fetch_rate: false}", 100, "no exchange rate for your price of Claude Max"),
    ],
)
def test_your_price_is_converted_or_gives_way_to_the_list_price(money, monthly, said):
    configure(f"money: {money}")
    bound("claude-max-5x", price=200, currency="EUR")
    result = spend(worth(1))
    assert fees(result) == [("claude-max-5x", 7 * monthly)]
    assert re.search(said, shown(result))


def test_a_plan_with_no_price_is_left_out_and_flagged():
    bound("claude-pro")
    bound("gpt-pro", "openai")
    result = spend(worth(5), worth(500, provider="openai"))
    assert fees(result) == [("claude-pro", 140), ("gpt-pro", None)]
    assert result.fees.value_multiple == pytest.approx(5 / (140 / MONTH))
    assert re.search(r"Plan fees +\$4\.60\+", shown(result))
    assert "fee of gpt-pro is not known" in caveat(run_of()["charges"].collect())


def test_a_fee_is_exported_by_calendar_month():
    bound("claude-max-5x", price=90)
    bound("pay-as-you-go", "fireworks")
    run = run_of(turns=[worth(5, time=NOW - HOUR)])
    charges = contract_of("charges").validate(run["charges"].collect())
    rows = list(csv.DictReader(io.StringIO(b"".join(focus_csv(charges)).decode())))
    costs = [
        (row["ChargeCategory"], float(row["BilledCost"]), float(row["ListCost"])) for row in rows
    ]
    assert costs == [
        ("Purchase", pytest.approx(4.5 * 90 / MONTH), pytest.approx(4.5 * 100 / MONTH)),
        ("Purchase", pytest.approx(2.5 * 90 / MONTH), pytest.approx(2.5 * 100 / MONTH)),
        ("Usage", 0, 5),
    ]
    assert charges["ends_at"][0] == charges["starts_at"][1] == datetime(2027, 1, 1, tzinfo=UTC)
