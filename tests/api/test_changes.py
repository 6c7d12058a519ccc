"""What a program may change: a limit gets tighter, or stays as it is."""

import json

import pytest

from tokenops.reports.actions import ACTIONS, perform
from tokenops.reports.answer import answer
from tokenops.reports.lake.options import AuditOptions
from tokenops.reports.plans.options import PlanOptions
from tokenops.reports.plans.plan_set import Terms, set_plan
from tokenops.reports.registry import report_named
from tokenops.settings.config import config_path, load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import Refused

BUDGET = {"name": "b", "basis": "equivalent", "limit_usd": 100, "agent_id": "planner"}


def post(route, **given):
    return json.loads(perform(route, ACTIONS[route].values(given), actor="api"))


@pytest.mark.parametrize(
    "change",
    [
        {"limit_usd": 100.01},
        {"window": "daily"},
        {"basis": "spend"},
        {"basis": "tokens", "limit_tokens": 1},
        {"agent_id": "another"},
        {"tag": "client=acme"},
        {"workflow_id": "w"},
        {"warn_at": 0.8},
        {"crit_at": 1},
        {"delete": True},
        {"remove_window": True, "window": "monthly"},
    ],
    ids=str,
)
def test_a_budget_cannot_be_loosened(change):
    edit_config({"budgets": [BUDGET]}, actor="cli")
    before = config_path().read_bytes()

    with pytest.raises(Refused, match=r"`tokenops budget (un)?set b"):
        post("budgets", name="b", **change)

    assert config_path().read_bytes() == before


def test_a_budget_can_be_tightened_until_it_is_hard():
    edit_config({"budgets": [BUDGET]}, actor="cli")

    post("budgets", name="b", limit_usd=60, warn_at=0.5, agent_id="")
    post("budgets", name="b", add_window=True, window="daily", limit_usd=5, mode="hard")
    with pytest.raises(Refused, match="hard window"):
        post("budgets", name="b", window="daily", limit_usd=4)

    (budget,) = load_config().budgets
    limits = [(each.window, each.limit_usd, each.mode) for each in budget.limits]
    assert limits == [("monthly", 60, "soft"), ("daily", 5, "hard")]
    assert (budget.warn_at, budget.agent_id) == (0.5, None)
    entries = answer(report_named("audit"), AuditOptions(actor="api")).entries
    assert {entry.action for entry in entries} == {"config_change"}


@pytest.mark.parametrize(
    ("change", "cap"),
    [
        ({"spend_limit_usd": 400}, 400),
        ({"spend_limit_usd": 501}, None),
        ({}, None),
        ({"spend_limit_usd": 400, "limit_window": "daily"}, None),
        ({"spend_limit_usd": 400, "rate_factor": 0.1}, None),
        ({"spend_limit_usd": 400, "plan": "claude-pro"}, None),
        ({"plan": None, "clear": True}, None),
    ],
    ids=str,
)
def test_a_plans_cap_can_only_be_lowered(change, cap):
    set_plan("anthropic", "claude-enterprise", None, Terms(spend_limit=500), actor="cli")
    given = {"provider": "anthropic", "plan": "claude-enterprise"} | change

    if cap:
        post("plans", **given)
    else:
        with pytest.raises(Refused, match=r"`tokenops plan (un)?set anthropic"):
            post("plans", **given)

    (bound,) = answer(report_named("plan list"), PlanOptions()).plans
    assert bound.spend_limit_usd == (cap or 500)


GUIDED = {"coach.powers": {"waste": "autonomous", "models": "ask"}}
POLICY = {"mode": "active", "model_policy.deny": ["*opus*"]}


@pytest.mark.parametrize(
    ("settings", "route", "change", "refused"),
    [
        (GUIDED, "coach", {"preset": "advise"}, True),
        (GUIDED, "coach", {"power": "waste", "rung": "off"}, True),
        (GUIDED, "coach", {"power": "waste", "rung": "ask"}, True),  # which acts as advise
        (GUIDED, "coach", {"power": "models", "rung": "autonomous"}, False),
        (GUIDED, "coach", {"autonomy": "off"}, False),  # the two powers keep their own rungs
        ({"coach.autonomy": "ask"}, "coach", {"autonomy": "advise"}, True),
        ({"coaching.delivery": "intervene"}, "coach", {"preset": "observe"}, True),
        ({"coaching.delivery": "intervene"}, "coach", {"verbosity": "quiet"}, False),
        ({"coach.holdout": 5}, "coach", {"preset": "observe"}, False),  # tips hold nobody
        (POLICY, "mode", {"mode": "passive"}, True),
        ({"mode": "active"}, "mode", {"mode": "passive"}, False),
    ],
    ids=str,
)
def test_only_the_user_lifts_a_guard(settings, route, change, refused):
    edit_config(settings, actor="cli")
    before = config_path().read_bytes()

    if refused:
        with pytest.raises(Refused, match=f"`tokenops {route} "):
            post(route, **change)
        assert config_path().read_bytes() == before
    perform(route, change, actor="mcp" if refused else "api")  # MCP has asked them

    assert config_path().read_bytes() != before
