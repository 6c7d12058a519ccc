"""Starting and stopping experiments, and dealing out their arms."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import DAY, NOW, read_home
from tokenops.coach import trials
from tokenops.coach.trials import arm_model
from tokenops.guards import state
from tokenops.reports.actions import ACTIONS, perform
from tokenops.settings.config import load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError

BIG, SMALL = "claude-opus-5-6", "claude-sonnet-5-6"


def enrol(id="e", pairs=10, baseline=BIG):
    trials.enrol(id, "anthropic", baseline, SMALL, pairs, (NOW + DAY).timestamp())


def arms(executions, model=BIG):
    return [arm_model("anthropic", model, str(each)) for each in executions]


def post(route, **given):
    return json.loads(perform(route, ACTIONS[route].values(given), actor="api"))


def start(**given):
    edit_config({"providers.anthropic": "http://127.0.0.1:9"}, actor="cli")
    route = {"provider": "anthropic", "baseline_model": BIG, "variant_model": SMALL}
    return post("experiments", **route | given)


def test_each_pair_has_both_arms_in_an_order_that_is_drawn():
    firsts = []
    for trial in range(5):
        enrol(str(trial))
        dealt = arms(range(20 * trial, 20 * trial + 20))
        assert all({*dealt[n : n + 2]} == {BIG, SMALL} for n in range(0, 20, 2))
        firsts += dealt[::2]
    assert 5 < firsts.count(BIG) < 45  # 50 fair coins miss this 1 time in 200 million


def test_executions_that_arrive_at_once_keep_their_arms_and_fill_no_more_than_the_pairs():
    enrol(pairs=3)
    with ThreadPoolExecutor(8) as pool:
        first, *others = pool.map(arms, [range(8)] * 8)
    assert others == [first] * 7
    assert (first.count(BIG), first.count(SMALL), first[6:]) == (3, 3, [None, None])
    rows = read_home(["decisions"])[0]["decisions"]
    recorded = {
        json.loads(r["evidence"])["execution_id"]: r["advised_model"] for r in rows.to_dicts()
    }
    assert recorded == {str(n): first[n] for n in range(6)}


def test_only_the_providers_requests_for_the_baseline_with_an_execution_id_are_taken():
    enrol(pairs=1)
    assert arm_model("openrouter", BIG, "a") is None
    assert arm_model("anthropic", "claude-haiku-5-5", "a") is None
    assert arm_model("anthropic", BIG, None) is None
    assert set(arms("bc", f"{BIG}-20261101")) == {f"{BIG}-20261101", SMALL}


def test_a_trial_ends_on_its_day_and_its_executions_join_no_other(monkeypatch):
    enrol()
    assert None not in arms("ab")
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + DAY).isoformat())
    assert arms("abc") == [None] * 3
    trials.enrol("next", "anthropic", BIG, SMALL, 1, (NOW + 2 * DAY).timestamp())
    assert [arm is not None for arm in arms("abcd")] == [False, False, True, True]


def test_a_damaged_note_deals_nothing():
    enrol()
    Path(state.path(*trials.NOTE)).write_text('{"trials": [{"id": 1}]}')
    assert arms("a") == [None]


def test_stopping_ends_the_dealing_keeps_the_reason_and_frees_the_route():
    began = start(max_pairs=2, guardrails=["quality", "latency_ms:20", "latency_ms:30%"])
    trial = began["experiment"]
    limits = [(each["metric"], each["max_regression_pct"]) for each in trial["guardrails"]]
    assert limits == [("quality", 0), ("latency_ms", 20)]
    assert (trial["state"], began["evidence"]["level"]) == ("running", "unknown")
    assert "passive" in began["warnings"][0]
    assert arms("a") != [None]
    with pytest.raises(TokenOpsError, match=f"{trial['experiment_id']} is still taking"):
        start()

    ended = post("experiments/stop", experiment_id=trial["experiment_id"][:15], reason="enough")

    assert (ended["experiment"]["state"], ended["experiment"]["assigned"]) == ("stopped", 1)
    assert arms("ab") == [None, None]
    again = post("experiments/stop", experiment_id=trial["experiment_id"])
    assert again["warnings"] == ["It had ended already."]
    assert start()["others"] == [
        {"experiment_id": trial["experiment_id"], "state": "stopped", "verdict": "not_established"}
    ]
    stops = read_home(["events"])[0]["events"].filter(kind="experiment_stop")
    assert stops.select("actor", "detail").rows() == [("api", '{"reason": "enough"}')]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"max_pairs": 11}, "pairs as 1 to 10"),
        ({"max_pairs": 0}, "pairs as 1 to 10"),
        ({"duration_days": 15}, "days as 1 to 14"),
        ({"min_improvement_pct": -1}, "0 to 99"),
        ({"objective_metric": "joy"}, "objective_metric"),
        ({"guardrails": ["latency_ms"]}, "latency_ms:20"),
        ({"guardrails": ["tokens:nan"]}, "cannot be used"),
        ({"guardrails": ["joy:5"]}, "cannot be used"),
        ({"variant_model": BIG.upper()}, "Both arms"),
        ({"variant_model": "claude-*"}, "no model's id"),
        ({"variant_model": "claude-fable-5"}, "model_policy forbids"),
        ({"provider": "nobody"}, "provider set"),
    ],
    ids=str,
)
def test_a_trial_out_of_bounds_does_not_start(given, error):
    edit_config({"model_policy.deny": ["*fable*"]}, actor="cli")
    with pytest.raises(TokenOpsError, match=error):
        start(**given)
    assert arms("a") == [None]


def test_starting_says_that_no_daemon_runs():
    edit_config({"mode": "active"}, actor="cli")
    assert "no daemon runs" in start()["warnings"][0]


RULE = {"provider": "anthropic", "from_model": BIG}
TRIAL = {"provider": "anthropic", "baseline_model": BIG, "variant_model": SMALL}


@pytest.mark.parametrize(
    ("route", "given", "error"),
    [
        ("routing/rules", RULE | {"to_model": BIG}, "to itself"),
        ("routing/rules", RULE | {"delete": True}, "No rule routes"),
        ("routing/decisions", {"key": "a|b|c", "decision": "approve"}, "No proposal"),
        ("preferred-models", {"provider": "anthropic", "clear": True}, "no preferred model"),
        ("experiments", TRIAL, "still taking"),
        ("experiments/stop", {"experiment_id": "nothing"}, "no experiments"),
    ],
)
def test_what_would_fail_does_so_before_the_user_is_asked(route, given, error):
    start()
    with pytest.raises(TokenOpsError, match=error):
        perform(route, given, actor="mcp", check_only=True)


def test_nothing_changes_before_the_user_has_answered():
    edit_config({"providers.anthropic": "http://127.0.0.1:9"}, actor="cli")
    before, ceiling = load_config(), {"provider": "anthropic", "model": BIG}
    changes = {"routing/rules": RULE | {"to_model": SMALL}, "preferred-models": ceiling}
    for route, given in (changes | {"experiments": TRIAL}).items():
        perform(route, given, actor="mcp", check_only=True)
    assert (load_config(), arms("a")) == (before, [None])
