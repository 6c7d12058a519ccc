"""The route guard inside the real agents."""

import json

import pytest

claude_code = pytest.mark.parametrize("agent", ["claude-code"], indirect=True)


def spawning(agent, **settings):
    agent.tokenops("hooks", "install", "--route-guard")
    for key, value in settings.items():
        agent.tokenops("config", "set", key, value)
    task = {
        "description": "Look",
        "prompt": "List the files here",
        "subagent_type": "general-purpose",
    }
    return agent.tool("Agent", **task, model="opus")


def subagent_models(agent):
    files = agent.home.glob(".claude/projects/*/*/subagents/agent-*.jsonl")
    lines = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return {line["message"]["model"] for line in lines if line["type"] == "assistant"}


@claude_code
@pytest.mark.parametrize(
    ("settings", "family"),
    [
        pytest.param({"coach.powers.models": "autonomous"}, "haiku", id="moved down"),
        pytest.param({"coach.powers.models": "ask"}, "opus", id="nobody to ask"),
        pytest.param({"model_policy.deny": "[claude-opus-*]"}, "sonnet", id="forbidden"),
    ],
)
def test_a_subagents_model(agent, settings, family):
    agent.run("Delegate it", spawning(agent, **settings))
    assert {model.split("-")[1] for model in subagent_models(agent)} == {family}


@claude_code
def test_a_person_is_asked_before_a_subagent_is_moved(agent):
    step = spawning(agent, **{"coach.powers.models": "ask"})
    assert "Run it on claude-haiku" in agent.screen("Delegate it", step, until="Run it on")


@pytest.mark.parametrize("agent", ["claude-code", "codex", "opencode-1"], indirect=True)
def test_advice_on_a_model_is_shown_to_the_user_and_not_to_the_model(agent):
    agent.tokenops("hooks", "install", "--route-guard", "--client", agent.client)
    offer = {
        "codex": ("openai", "[gpt-6.1-sol, gpt-5-mini]"),
        "opencode": ("anthropic", "[claude-sonnet-4-5, claude-haiku-4-5]"),
    }
    if agent.client in offer:
        provider, models = offer[agent.client]
        agent.tokenops("config", "set", f"optimizer.smart_routing.models.{provider}", models)

    assert "looks like a lookup" in agent.screen("List the files", until="All done")
    assert len(agent.requests()) == 1
    assert "looks like a lookup" not in agent.sent()


@pytest.mark.parametrize("agent", ["opencode-2"], indirect=True)
def test_advice_that_cannot_be_shown_is_only_recorded(agent):
    agent.tokenops("hooks", "install", "--route-guard", "--client", agent.client)
    models = "[claude-sonnet-4-5, claude-haiku-4-5]"
    agent.tokenops("config", "set", "optimizer.smart_routing.models.anthropic", models)
    agent.plan("Say hello")
    two_prompts = 'opencode run "Say hello" && opencode run --continue "List the files"'
    agent.inside("sh", "-c", two_prompts)  # one server hears both, and so knows the model

    found = agent.tokenops("sql", "select stage, advised_model from decisions", "--json").stdout
    assert json.loads(found) == [{"stage": "shadow", "advised_model": "claude-haiku-4-5"}]
