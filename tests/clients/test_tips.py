"""The end-of-turn coach inside the real agents."""

import json

import pytest


def coach(agent):
    agent.tokenops("hooks", "install", "--coach", "--budget", "0.001", "--client", agent.client)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "opencode-1"], indirect=True)
def test_a_tip_reaches_the_user_and_starts_no_turn(agent):
    coach(agent)
    screen = agent.screen("Take a look", agent.shell("sleep 1"), until="TokenOps:")

    assert "TokenOps:" in screen
    assert "budget" in screen
    assert len(agent.requests()) == 2
    assert "TokenOps" not in agent.sent()


@pytest.mark.parametrize("agent", ["opencode-2"], indirect=True)
def test_a_tip_that_cannot_be_shown_is_not_counted_as_given(agent):
    coach(agent)
    agent.run("Take a look", agent.shell("true"))

    found = agent.tokenops("sql", "select kind, stage from decisions", "--json").stdout
    assert json.loads(found) == [{"kind": "budget_tip", "stage": "shadow"}]
    assert len(agent.requests()) == 2


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
def test_a_fork_in_the_agents_own_interface_costs_only_its_own_turns(agent):
    agent.tokenops("hooks", "install", "--coach")
    agent.run("Read it", agent.read("notes.txt"))
    (parent,) = agent.home.glob(".claude/projects/*/*.jsonl")
    forking = [*agent.interactive(), "--resume", parent.stem, "--fork-session"]
    agent.interactive = lambda: forking
    agent.screen("Go on", agent.shell("true"), until="Ran 1 shell")

    spent = json.loads(agent.tokenops("spend", "--json").stdout)["total"]["api_equivalent_usd"]
    costs = [
        json.loads(each.read_text())["usd"] for each in agent.home.glob(".tokenops/coach/costs/*")
    ]
    assert len(costs) == 2
    assert 0 < sum(costs) <= spent + 1e-9  # a hook can miss its turn's last response
