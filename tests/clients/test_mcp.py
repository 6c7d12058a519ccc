"""The MCP server inside the real Claude Code."""

import json

import pytest

from clients.agents import TOKENOPS

pytestmark = pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
BUDGET = {"name": "week", "limit_tokens": 900}


@pytest.fixture(autouse=True)
def registered(agent):
    agent.inside("claude", "mcp", "add", "--scope", "user", "tokenops", "--", TOKENOPS, "serve")
    allowed = {"permissions": {"allow": ["mcp__tokenops"]}}
    (agent.home / ".claude/settings.json").write_text(json.dumps(allowed))


def tool(name, /, **given):
    call = {"type": "tool_use", "name": f"mcp__tokenops__tokenops_{name}", "input": given}
    return {"content": [call]}


def results(agent):
    """What each tool call gave the model."""
    request = agent.requests()[-1]
    contents = [m["content"] for m in request.get("body", request)["messages"]]
    blocks = [block for each in contents if isinstance(each, list) for block in each]
    found = [block["content"] for block in blocks if block["type"] == "tool_result"]
    return [each if isinstance(each, str) else each[0]["text"] for each in found]


def printed(agent, *arguments):
    return json.loads(agent.tokenops(*arguments, "--json").stdout)


def test_a_session_opens_a_workflow_reads_its_own_spend_and_cannot_change_a_setting(agent):
    agent.run(
        "Check the spend",
        agent.shell("sleep 5"),  # the client connects its servers while it starts
        tool("prepare_work", workflow_id="job"),
        tool("spend", view="top", by="harness"),
        tool("budget_set", **BUDGET),
    )

    _, prepared, spend, refusal = results(agent)
    assert '"workflow_id":"job"' in prepared
    assert '"key":"claude-code"' in spend
    assert "`tokenops budget set week --limit-tokens 900`" in refusal
    assert printed(agent, "budget", "list")["budgets"] == []
    assert printed(agent, "spend", "--workflow-id", "job")["total"]["turns"] == 4
    rows = printed(agent, "spend", "--by", "harness", "--include-source", "mcp-session")["rows"]
    assert {row["key"]: row["turns"] for row in rows} == {"claude-code": 5, "mcp": 3}


def test_the_user_is_shown_the_change_to_confirm(agent):
    steps = agent.shell("sleep 5"), tool("budget_set", **BUDGET)

    screen = agent.screen("Set a budget", *steps, until="Make this change")

    assert "tokenops budget set week --limit-tokens 900" in screen
    assert printed(agent, "budget", "list")["budgets"] == []
