"""Which model a request goes to, and who may change that."""

import json

import pytest

from spending import configure
from support import NOW
from tokenops.coach import trials
from tokenops.coach.router import Request, route
from tokenops.coach.turn_kinds import is_mechanical
from tokenops.guards.boundaries import figures as boundary_figures
from tokenops.reports.action_options import Instruction
from tokenops.reports.boundaries import changes as boundary_changes
from tokenops.reports.boundaries import standing
from tokenops.reports.boundaries.options import BoundaryOptions
from tokenops.reports.coach import mode
from tokenops.reports.coach.decision import recorded
from tokenops.reports.routing import changes, model_advice
from tokenops.reports.routing import proposals as routing_proposals
from tokenops.reports.routing.options import CeilingChange, ProposalAnswer, RuleChange
from tokenops.settings import notes
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import Refused, UsageError
from tokenops.settings.thresholds.trials import trusted_routes_file

HAIKU, SONNET, OPUS = "claude-haiku-4-5", "claude-sonnet-5", "claude-opus-5"
NO_OPUS = {"name": "no-opus", "action": "model_route", "when": {"model_tier": ">= opus"}}
NO_OPUS |= {"require": "deny", "stage": "enforce"}
UP = f"anthropic|{HAIKU}|{OPUS}"


def rule(asked, target, **more):
    return {"provider": "anthropic", "from_model": asked, "to_model": target, **more}


def setup(*rules, smart=None, ceiling=None, deny=(), **keys):
    offer = {"enabled": bool(smart), "models": {"anthropic": smart or []}}
    keys |= {"optimizer": {"routing_rules": rules, "smart_routing": offer}}
    keys |= {"preferred_models": {"anthropic": ceiling} if ceiling else {}}
    configure(json.dumps({"mode": "active", "model_policy": {"deny": deny}} | keys))


def routed(model, provider="anthropic", **known):
    return route(Request(provider, model, **known), load_config())


def case(name, asked, models, *rules, **keys):
    return pytest.param(asked, models, rules, keys, id=name)


DOWN, BACKED = rule(OPUS, SONNET), rule(OPUS, SONNET, fallbacks=[HAIKU, OPUS])
TO_OPUS = rule(HAIKU, OPUS)


@pytest.mark.parametrize(
    ("asked", "models", "rules", "keys"),
    [
        case("no rule", OPUS, [OPUS]),
        case("a rule", OPUS, [SONNET, HAIKU, OPUS], BACKED),
        case("passive", OPUS, [OPUS], BACKED, mode="passive"),
        case("a dated snapshot", f"{OPUS}-20260101", [SONNET], DOWN),
        case("a name is no prefix", f"{OPUS}-5", [f"{OPUS}-5"], DOWN),
        case("another provider", OPUS, [OPUS], DOWN | {"provider": "openrouter"}),
        case("name before prefix", OPUS, [SONNET], rule("claude-opus-5*", HAIKU), DOWN),
        case("longer prefix", OPUS, [SONNET], rule("c*", HAIKU), rule("claude-o*", SONNET)),
        case("no chain", OPUS, [SONNET], DOWN, rule(SONNET, HAIKU)),
        case("under the minimum", OPUS, [OPUS], DOWN | {"quality": 0.69}),
        case("at the minimum", OPUS, [SONNET], DOWN | {"quality": 0.7}),
        case("skipped gives way", OPUS, [HAIKU], DOWN | {"quality": 0.1}, rule("*", HAIKU)),
        case("forbidden target", OPUS, [HAIKU, OPUS], BACKED, deny=["*SONNET*"]),
        case("no permitted target", OPUS, [OPUS], DOWN, deny=["anthropic/claude-s*"]),
        case("forbidden model", OPUS, [SONNET], deny=["*opus*"], smart=[HAIKU, SONNET]),
        case("forbidden, passive", OPUS, [OPUS], deny=["*opus*"], mode="passive"),
        case("at the ceiling", OPUS, [SONNET, HAIKU, OPUS], BACKED, ceiling=SONNET),
        case("over the ceiling", HAIKU, [HAIKU], TO_OPUS, ceiling=SONNET),
        case("a ceiling is no default", OPUS, [OPUS], ceiling=HAIKU),
        case("unpriced is over", HAIKU, [HAIKU], rule(HAIKU, "new"), ceiling=OPUS),
        case(
            "dear fallback", HAIKU, [SONNET], rule(HAIKU, SONNET, fallbacks=[OPUS]), ceiling=SONNET
        ),
        case("a boundary", HAIKU, [HAIKU], TO_OPUS, boundaries=[NO_OPUS]),
        case("in shadow", HAIKU, [OPUS], TO_OPUS, boundaries=[NO_OPUS | {"stage": "shadow"}]),
        case(
            "bounded fallback",
            *(HAIKU, [SONNET], rule(HAIKU, SONNET, fallbacks=[OPUS])),
            boundaries=[NO_OPUS],
        ),
    ],
)
def test_the_models_that_a_request_tries(asked, models, rules, keys):
    setup(*rules, **keys)
    found = routed(asked)
    assert ([found.model, *found.fallbacks], found.refusal) == (models, None)


def test_a_forbidden_model_with_no_other_is_refused_and_explained():
    setup(deny=["*opus*"])
    found = routed(OPUS)
    assert f"forbids {OPUS}" in found.refusal
    assert recorded(found.decision_id).selected == "refuse the request"


def test_a_route_that_was_not_applied_says_why():
    setup(DOWN, mode="passive")
    said = recorded(routed(OPUS).decision_id)
    assert (said.selected, said.alternatives) == (f"keep {OPUS}", (f"use {SONNET}",))
    assert said.rationale.endswith("at a quality of 0.9. It was not applied: passive.")


def test_a_boundary_for_a_workflow_is_passed_once_by_an_approval():
    setup(DOWN, boundaries=[NO_OPUS | {"when": {"workflow_id": "== ci-*"}, "require": "ask"}])
    assert [routed(OPUS, workflow_id=w).model for w in ("docs", "ci-1")] == [SONNET, OPUS]
    [waiting] = standing.build(BoundaryOptions()).waiting
    request = boundary_changes.open_request(waiting.id)
    boundary_changes.give(request, "approved", session=False, actor="cli")
    assert [routed(OPUS, workflow_id="ci-1").model for _ in range(2)] == [SONNET, OPUS]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"mode": "passive"}, "passive"),
        ({}, "no upstream"),
        ({"providers": {"anthropic": "http://127.0.0.1:9"}}, "no daemon"),
    ],
)
def test_an_idle_router_says_what_it_lacks(keys, why):
    setup(DOWN, boundaries=[NO_OPUS], **keys)
    [place] = standing.build(BoundaryOptions()).rules[0].binds
    assert (place.place, place.state, why in place.why) == ("router", "idle", True)
    assert mode.build().subsystems[-1].effective == "off"


def anthropic(said, calls=1):
    pair = [
        {"role": "assistant", "content": [{"type": "tool_use"}]},
        {"role": "user", "content": [{"type": "tool_result", "content": "a b c d e f g"}]},
    ]
    reminder = {"type": "text", "text": "<system-reminder>one two three four five six"}
    last = {"role": "user", "content": [{"type": "text", "text": said}, reminder]}
    return {"messages": [*pair * calls, last]}


GO = {"role": "user", "content": "go on"}
GEMINI_GO = {"role": "user", "parts": [{"text": "go on"}]}


@pytest.mark.parametrize(
    ("body", "mechanical"),
    [
        pytest.param(anthropic("run the tests once more"), True, id="five words, half tools"),
        pytest.param(anthropic("run the tests once more now"), False, id="six words"),
        pytest.param(anthropic("try again"), False, id="a rejection"),
        pytest.param(anthropic("go on", calls=0), False, id="no tool traffic"),
        pytest.param({"messages": [GO, {"role": "tool", "content": "x"}]}, True, id="chat"),
        pytest.param({"input": [GO, {"type": "function_call_output"}]}, True, id="responses"),
        pytest.param(
            {"contents": [GEMINI_GO, {"parts": [{"functionCall": {}}]}]}, True, id="gemini"
        ),
        pytest.param({"messages": [{"role": "tool"}]}, False, id="nothing typed"),
        pytest.param({"messages": [7, {"content": [None]}], "input": "hi"}, False, id="nonsense"),
        pytest.param(None, False, id="no JSON"),
    ],
)
def test_a_mechanical_turn(body, mechanical):
    assert is_mechanical(body) is mechanical


@pytest.mark.parametrize(
    ("asked", "used", "age", "said", "rules", "model"),
    [
        pytest.param(OPUS, 71, 0, "go on", [], SONNET, id="to the cheapest on offer"),
        pytest.param(OPUS, 70, 0, "go on", [], OPUS, id="not above the line"),
        pytest.param(OPUS, 99, 600, "go on", [], OPUS, id="an old reading"),
        pytest.param(OPUS, 99, 0, "nope", [], OPUS, id="not mechanical"),
        pytest.param(HAIKU, 99, 0, "go on", [], HAIKU, id="never up"),
        pytest.param("new", 99, 0, "go on", [], "new", id="not known to be down"),
        pytest.param(OPUS, 99, 0, "go on", [rule(OPUS, HAIKU)], HAIKU, id="a rule comes first"),
    ],
)
def test_smart_routing(asked, used, age, said, rules, model):
    setup(*rules, smart=[OPUS, SONNET])
    figures = {"made_at": NOW.timestamp() - age, "plans": {"anthropic": [{"used": used}]}}
    notes.write(boundary_figures.path(), figures, 9)
    assert routed(asked, body=lambda: anthropic(said)).model == model
    assert load_config().needs_figures


@pytest.mark.parametrize(
    ("used", "said", "density", "model"),
    [
        pytest.param(71, "go on", 0.5, SONNET, id="mechanical, and short of plan"),
        pytest.param(71, "go on", 0.49, OPUS, id="too little tool traffic"),
        pytest.param(70, "go on", 1, OPUS, id="not above the line"),
        pytest.param(99, "nope", 1, OPUS, id="a rejection"),
    ],
)
def test_an_agent_that_asks_is_advised_as_it_would_be_routed(used, said, density, model):
    setup(smart=[OPUS, SONNET])
    figures = {"made_at": NOW.timestamp(), "plans": {"anthropic": [{"used": used}]}}
    notes.write(boundary_figures.path(), figures, 9)
    assert model_advice.build(Instruction(said, model=OPUS, tool_density=density)).model == model


def test_a_trial_outranks_a_rule_and_deals_no_arm_in_passive_mode():
    setup(rule(OPUS, HAIKU), mode="passive")
    trials.enrol("experiment:1", "anthropic", OPUS, SONNET, 1, NOW.timestamp() + 60)
    assert routed(OPUS, execution_id="early").model == OPUS
    setup(rule(OPUS, HAIKU))
    *pair, third = (routed(OPUS, execution_id=name).model for name in "abc")
    assert (sorted(pair), third) == ([OPUS, SONNET], HAIKU)


@pytest.mark.parametrize(
    ("rung", "deny", "model", "proposals"),
    [
        ("advise", [], OPUS, 0),
        ("ask", [], OPUS, 1),
        ("autonomous", [], SONNET, 0),
        ("autonomous", [SONNET], OPUS, 0),
    ],
)
def test_a_trusted_route_applies_only_where_policy_allows(rung, deny, model, proposals):
    setup(deny=deny, coach={"powers": {"models": rung}})
    trusted = {OPUS: {"model": SONNET, "until": NOW.timestamp() + 60}}
    notes.write(trusted_routes_file(), {"anthropic": trusted}, 9)
    assert routed(OPUS).model == model
    assert len(routing_proposals.build().proposals) == proposals


def test_an_answer_holds_until_it_or_the_ceiling_changes():
    setup(TO_OPUS, ceiling=SONNET)
    assert [routed(HAIKU).model for _ in range(2)] == [HAIKU, HAIKU]
    [proposal] = routing_proposals.build().proposals
    assert (proposal.key, proposal.preferred_model) == (UP, SONNET)
    for word, model in (("deny", HAIKU), ("approve", OPUS)):
        changes.decide(ProposalAnswer(UP, word), actor="cli")
        assert (routed(HAIKU).model, routing_proposals.build().proposals) == (model, [])
    assert recorded(proposal.decision_id).outcome == "approved"
    changes.ceiling(CeilingChange("anthropic", HAIKU), actor="api")
    assert routed(HAIKU).model == HAIKU
    assert [each.preferred_model for each in routing_proposals.build().proposals] == [HAIKU]


@pytest.mark.parametrize("actor", ["api", "cli"])
@pytest.mark.parametrize("change", [{"model": OPUS}, {"model": "unpriced"}, {"clear": True}])
def test_an_agent_cannot_loosen_a_ceiling_unconfirmed(actor, change, monkeypatch):
    setup(ceiling=SONNET)
    monkeypatch.setenv("CLAUDECODE", "1")
    with pytest.raises(Refused):
        changes.ceiling(CeilingChange("anthropic", **change), actor=actor)
    assert load_config().preferred_models == {"anthropic": SONNET}


def test_an_agents_shell_can_deny_and_cannot_approve(monkeypatch):
    setup(TO_OPUS, ceiling=SONNET)
    routed(HAIKU)
    monkeypatch.setenv("CLAUDECODE", "1")
    with pytest.raises(Refused):
        changes.decide(ProposalAnswer(UP, "approve"), actor="cli")
    assert changes.decide(ProposalAnswer(UP, "deny"), actor="cli").status == "denied"


def test_rules_are_upserted_and_removed_without_a_trace():
    configure("# mine\nmode: active\n")
    for change in (
        RuleChange("Anthropic", OPUS, SONNET, 0.8, [HAIKU]),
        RuleChange("openai", "gpt-5*", "gpt-5-mini"),
        RuleChange("anthropic", OPUS, SONNET, 1),
    ):
        assert changes.rule(change, actor="cli").changed
    assert not changes.rule(RuleChange("anthropic", OPUS, SONNET), actor="cli").changed
    found = [(r.provider, r.quality, r.fallbacks) for r in load_config().optimizer.routing_rules]
    assert found == [("anthropic", 1, [HAIKU]), ("openai", 0.9, [])]
    for provider, name in (("anthropic", OPUS), ("openai", "gpt-5*")):
        changes.rule(RuleChange(provider, name, delete=True), actor="cli")
    assert config_path().read_text() == "# mine\nmode: active\n"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ((OPUS, OPUS), "to itself"),
        (("a*b", SONNET), "may end in"),
        ((OPUS, ""), "a model id"),
        ((OPUS, SONNET, 0), "more than 0"),
        ((OPUS, SONNET, float("nan")), "more than 0"),
        ((OPUS, SONNET, 1, ["a|b"]), "a model id"),
        ((OPUS, None, None, None, True), "No rule routes"),
    ],
)
def test_a_bad_rule_is_refused(given, said):
    with pytest.raises(UsageError, match=said):
        changes.rule(RuleChange("anthropic", *given), actor="cli")
    assert not config_path().exists()
