"""What routes save, worked by hand.

Dollars per million   input  output  cache read  write  write for an hour
claude-opus-5             5      25         0.5   6.25                 10
claude-sonnet-5           2      10         0.2   2.5                   4
"""

import json
from datetime import timedelta

import pytest

from support import NOW, run_of
from tokenops.settings.rates import RateCard, shipped_card
from tokenops.settings.sections.routing import RoutingRule

SONNET, OPUS, M = "claude-sonnet-5", "claude-opus-5", 1_000_000
DOWN = RoutingRule("anthropic", "claude-opus*", SONNET)
READS = {"cache_read_tokens": M // 10, "output_tokens": M // 100}  # 30 cents, or 12 on Sonnet
WRITES = {"cache_write_tokens": M // 10}  # 62.5 cents, or 25 on Sonnet


def history(*turns):
    start = NOW - timedelta(hours=1)
    return [
        {"model": OPUS, "time": start + timedelta(minutes=n), "response_id": f"r{n}"} | turn
        for n, turn in enumerate(turns)
    ]


def savings(turns, rules=(DOWN,), **given):
    run = run_of(turns=history(*turns), given={"routing_rules": rules, **given})
    return run["rule_savings"].collect().to_dicts()


@pytest.mark.parametrize(
    ("turns", "lost", "saving", "unpriced"),
    [
        pytest.param([WRITES, READS, READS], 0, 0.375 + 2 * 0.18, 0, id="a whole conversation"),
        pytest.param([READS, READS], 0.23, 2 * 0.18 - 0.23, 0, id="one that was under way"),
        pytest.param([READS], 0.23, -0.05, 0, id="a switch that costs more"),
        pytest.param([READS, READS | {"subagent_id": "a"}], 0.46, -0.1, 0, id="a subagent's cache"),
        pytest.param(
            [READS | WRITES | {"cache_write_1h_tokens": M // 10}],
            *(0.38, 0.18 + 0.6 - 0.38, 0),
            id="rewritten for an hour",
        ),
        pytest.param([WRITES, WRITES | {"model": SONNET}], 0, 0.375, 0, id="already there"),
        pytest.param([WRITES, WRITES | {"provider": "bedrock"}], 0, 0.375, 0, id="other provider"),
        pytest.param(
            [WRITES, READS | {"model": "claude-opus-99", "provider": "anthropic"}],
            0,
            0.375,
            1,
            id="one unpriced",
        ),
    ],
)
def test_what_a_rule_would_have_saved(turns, lost, saving, unpriced):
    [row] = savings(turns)
    found = row["lost_cache_usd"], row["saving_usd"], row["unpriced_turns"]
    assert found == pytest.approx((lost, saving, unpriced))
    assert row["api_equivalent_usd"] - row["routed_usd"] == pytest.approx(saving)


def test_an_unpriced_target_saves_an_unknown_amount():
    [row] = savings([WRITES], [RoutingRule("anthropic", OPUS, "new")])
    assert (row["turns"], row["unpriced_turns"], row["saving_usd"]) == (1, 1, None)


def test_each_turn_is_priced_on_its_own_date():
    opus, sonnet = (shipped_card().rate(model, NOW) for model in (OPUS, SONNET))
    card = RateCard((opus, sonnet, sonnet._replace(since=NOW.date(), input=1)), {})
    turns = [{"input_tokens": M, "time": at} for at in (NOW - timedelta(days=2), NOW)]
    assert savings(turns, rate_card=card)[0]["saving_usd"] == pytest.approx(3 + 4)


@pytest.mark.parametrize(
    ("stage", "turns", "routed", "saved"),
    [
        pytest.param("act", [WRITES | {"model": SONNET}], [0], [0.375], id="from the start"),
        pytest.param(
            "act",
            [WRITES, WRITES | {"model": SONNET}, READS | {"model": SONNET}],
            *([1, 2], [0.05 - 0.25, 0.18]),
            id="a switch that left a cache behind",
        ),
        pytest.param("shadow", [WRITES, READS, READS], [1, 2], [-0.05, 0.18], id="would-be"),
        pytest.param("act", [], [0], [None], id="no turn came of it"),
    ],
)
def test_what_each_route_saved(stage, turns, routed, saved):
    route = {"kind": "route", "stage": stage, "model": OPUS, "advised_model": SONNET}
    run = run_of(
        turns=history(*turns),
        decisions=[route | {"decision_id": f"d{n}"} for n in routed],
        events=[
            {
                "kind": "decision_answer",
                "target": f"d{n}",
                "detail": json.dumps({"answer": "served", "response_id": f"r{n}"}),
            }
            for n in routed
        ],
    )
    found = run["optimizations"].collect().sort("decision_id")
    assert found["saving_usd"].to_list() == pytest.approx(saved)
