"""Advice on models, and where subagents may run."""

import json

import pytest
from coaching import Talk, later

from hooks.calling import answers, configure, hook, payload, spooled
from support import DAY, run_of
from tokenops.coach.answers import answer_tip
from tokenops.guards.tiers import BALANCED, DEEP, DEFAULT, LOOKUP, Offer
from tokenops.pipelines.offers import note_recent_models

HAIKU, SONNET, OPUS = "claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5"  # $6, $18, $30
OFFER = f"optimizer: {{smart_routing: {{models: {{anthropic: [{HAIKU}, {SONNET}, {OPUS}]}}}}}}\n"


def advice(prompt, model=OPUS, client="claude-code", **fields):
    given = payload("UserPromptSubmit", prompt=prompt, model=model, **fields)
    said = hook("route-guard", given, client)
    assert set(said) <= {"systemMessage"}
    return said.get("systemMessage")


def spawn(prompt, model="opus", kind="general-purpose"):
    task = {"prompt": prompt, "subagent_type": kind} | ({"model": model} if model else {})
    said = hook("route-guard", payload("PreToolUse-Agent", tool_input=task))
    inner = said.get("hookSpecificOutput", {})
    moved = inner.get("updatedInput", {})
    assert not moved or moved == task | {"model": moved["model"]}
    return inner.get("permissionDecision"), moved.get("model")


@pytest.mark.parametrize(
    ("prices", "tiers"),
    [
        ([1, 9], [LOOKUP, DEEP]),
        ([1, 5, 9], [LOOKUP, BALANCED, DEEP]),
        ([1, 3, 5, 9], [LOOKUP, BALANCED, DEFAULT, DEEP]),
        ([1, 1, 2, 3, 4, 5, 9], [LOOKUP, LOOKUP, BALANCED, BALANCED, DEFAULT, DEFAULT, DEEP]),
        ([1, None], [None, None]),
    ],
)
def test_tiers_follow_the_order_of_distinct_prices(prices, tiers):
    offer = Offer({f"m{n}": price for n, price in enumerate(prices)}, [])
    assert [offer.tier(model) for model in offer.prices] == tiers


@pytest.mark.parametrize(
    ("model", "tier"),
    [("claude-fable-9", DEEP), ("gpt-9-mini", LOOKUP), ("gemini-9-pro", None), ("minimax", None)],
)
def test_an_unpriced_model_is_placed_by_a_whole_word_of_its_name(model, tier):
    assert Offer({}, []).tier(model) == tier


@pytest.mark.parametrize(
    ("prompt", "model", "advised"),
    [
        pytest.param("Where is the router?", OPUS, HAIKU, id="a lookup"),
        pytest.param("Compare the two parsers", OPUS, SONNET, id="research"),
        pytest.param("Fix the typo", OPUS, SONNET, id="an empty tier gives the best cheaper"),
        pytest.param("list them", f"{OPUS}-20251101[1m]", HAIKU, id="another spelling"),
        pytest.param("Fix the typo", SONNET, None, id="already low enough"),
        pytest.param("Refactor the lake", HAIKU, None, id="never up"),
        pytest.param("Show it, that was wrong", OPUS, None, id="a rejection is deep"),
        pytest.param("Hello there", OPUS, None, id="an unknown kind"),
        pytest.param("List them", "house-model", None, id="an unknown tier"),
        pytest.param("<task-notification>compare", OPUS, None, id="nobody typed it"),
    ],
)
def test_advice(prompt, model, advised):
    configure(OFFER)
    said, rows = advice(prompt, model), spooled("decisions")
    assert [row["advised_model"] for row in rows] == [advised] * bool(advised)
    assert advised in said if advised else said is None


def test_advice_gives_the_price_and_comes_once_for_each_kind_and_session():
    configure(OFFER)
    assert f"{HAIKU} could do at 20% of the price" in advice("list the routes")
    assert [bool(advice(p)) for p in ("find it", "go on", "fix it")] == [False, False, True]
    assert advice("list the routes", session_id="another")
    row = spooled("decisions")[0]
    assert (row["kind"], row["stage"], row["work_kind"]) == ("model_advice", "advise", "lookup")


def test_a_continuation_is_of_the_kind_before_it():
    configure(OFFER)
    assert advice("list the routes", HAIKU) is None
    assert HAIKU in advice("continue", OPUS)


@pytest.mark.parametrize(
    ("models", "outcome"),
    [([OPUS] * 3, None), ([OPUS] * 4, "ignored"), ([OPUS, HAIKU], "followed")],
)
def test_what_came_of_advice(models, outcome):
    configure(OFFER)
    for model in (OPUS, *models):
        advice("list the routes", model)
    assert answers() == [(spooled("decisions")[0]["id"], outcome)] * bool(outcome)


@pytest.mark.parametrize(
    ("coach", "prompt", "stage"),
    [
        ("{autonomy: 'off'}", "list it", "shadow"),
        ("{verbosity: quiet}", "fix it", "shadow"),
        ("{verbosity: quiet}", "compare them", "advise"),
    ],
)
def test_a_silenced_coach_only_records(coach, prompt, stage):
    configure(f"{OFFER}coach: {coach}")
    assert bool(advice(prompt)) is (stage == "advise")
    assert [row["stage"] for row in spooled("decisions")] == [stage]


@pytest.mark.parametrize(
    ("lines", "advised"),
    [
        pytest.param([], True, id="from the session's start"),
        pytest.param([HAIKU], False, id="from the last response"),
        pytest.param([HAIKU, OPUS, "<synthetic>"], True, id="past an error"),
        pytest.param([OPUS, None], False, id="unknown just after /model"),
    ],
)
def test_claude_code_needs_no_configuration(home, lines, advised):
    switch = {"type": "user", "message": {"content": "<command-name>/model</command-name>"}}
    rows = [{"type": "assistant", "message": {"model": each}} if each else switch for each in lines]
    (transcript := home / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert hook("route-guard", payload("SessionStart-startup")) == {}
    said = advice("list the routes", None, transcript_path=str(transcript))
    assert ("claude-haiku" in (said or "")) is advised


def test_other_clients_are_offered_the_models_lately_used_in_them():
    assert advice("list the routes", "gpt-5", "codex") is None
    used = {"harness": "codex"}  # a transcript names no provider
    turns = [used | {"model": "gpt-5"}, used | {"model": "gpt-5-mini"}]
    turns += [used | {"model": "gpt-5-nano", "harness": "opencode"}]
    note_recent_models(run_of(turns=turns))
    assert "gpt-5-mini could do" in advice("list the routes", "gpt-5", "codex")


def test_a_forbidden_model_is_never_advised():
    configure(OFFER + "model_policy: {deny: ['Anthropic/*HAIKU*']}")
    assert SONNET in advice("list the routes")


@pytest.mark.parametrize(
    ("rung", "entry_point", "task", "expected"),
    [
        ("autonomous", "sdk-cli", ["List the files"], (None, "haiku")),
        ("autonomous", "cli", ["Survey the repo", None], (None, "sonnet")),
        ("autonomous", "cli", ["Survey the repo", None, "Explore"], (None, None)),
        ("autonomous", "cli", ["Debug the race"], (None, None)),
        ("autonomous", "cli", ["Debug the race", "haiku"], (None, None)),
        ("ask", "cli", ["List the files"], ("ask", "haiku")),
        ("ask", "sdk-cli", ["List the files"], (None, None)),
        ("advise", "cli", ["List the files"], (None, None)),
        ("off", "cli", ["List the files"], (None, None)),
    ],
)
def test_a_subagent_moves_only_down_and_only_with_leave(
    monkeypatch, rung, entry_point, task, expected
):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry_point)
    configure(f"{OFFER}coach: {{powers: {{models: '{rung}'}}}}")
    assert spawn(*task) == expected


@pytest.mark.parametrize(
    ("policy", "model", "expected"),
    [
        pytest.param("deny: ['*opus*']", "opus", (None, "sonnet"), id="nearest below"),
        pytest.param("deny: ['claude-sonnet-*']", "sonnet", (None, "haiku"), id="below first"),
        pytest.param("deny: ['*haiku*']", "haiku", (None, "sonnet"), id="else above"),
        pytest.param("allow: ['anthropic/claude-haiku*']", "opus", (None, "haiku"), id="exclusive"),
        pytest.param("allow: ['*'], deny: ['*opus*']", "opus", (None, "sonnet"), id="deny wins"),
        pytest.param("allow: ['gpt-*']", "opus", ("deny", None), id="none permitted"),
        pytest.param("allow: ['claude-opus-*']", "opus", (None, None), id="permitted"),
    ],
)
def test_model_policy_holds_with_the_coach_off(policy, model, expected):
    configure(f"{OFFER}coach: {{autonomy: 'off'}}\nmodel_policy: {{{policy}}}")
    assert spawn("Debug the race", model) == expected


def test_a_task_that_comes_back_after_a_question_is_left_alone(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    configure(f"{OFFER}coach: {{powers: {{models: ask}}}}")
    asked = [spawn(task)[0] for task in ("List the files", "List the files", "List the tests")]
    assert asked == ["ask", None, "ask"]


def test_advice_and_tips_share_the_days_interruptions(home, monkeypatch):
    configure(OFFER + "coaching: {quiet: {max_per_day: 2}}\ncoach: {holdout: 0}")
    assert Talk(home, "first").turn(50)
    assert advice("list the routes", session_id="a")
    assert advice("list the routes", session_id="b") is None
    assert Talk(home, "second").turn(50) is None
    later(monkeypatch, DAY)
    assert advice("list the routes", session_id="b")  # it waited


def test_five_ignores_in_a_row_quiet_advice_for_two_weeks(monkeypatch):
    configure(OFFER + "coaching: {quiet: {max_per_day: -1}}")
    for session in "abcde":
        assert [bool(advice("list it", session_id=session)) for _ in range(5)] == [1, 0, 0, 0, 0]
    assert advice("list it", session_id="f") is None
    row = spooled("decisions")[-1]
    assert (row["stage"], json.loads(row["evidence"])["why"]) == ("shadow", "ignored")
    later(monkeypatch, 14 * DAY)
    assert advice("list it", session_id="g")


@pytest.mark.parametrize(
    ("answer", "here", "elsewhere"), [("ack", False, True), ("snooze", False, False)]
)
def test_advice_can_be_answered(answer, here, elsewhere):
    configure(OFFER)
    advice("list it")
    assert answer_tip(answer, None, DAY, actor="test").id == spooled("decisions")[0]["id"]
    assert (bool(advice("fix it")), bool(advice("fix it", session_id="b"))) == (here, elsewhere)


def test_the_end_of_a_turn_leaves_advice_to_the_route_guard(home):
    configure(OFFER)
    talk = Talk(home)
    assert advice("list it", session_id=talk.session)
    assert [talk.turn(1) for _ in range(4)] == [None] * 4
    assert (talk.status_line(), answers()) == (None, [])
    assert answer_tip("ack", None, DAY, actor="test").kind == "model_advice"
