"""Real agents through the proxy: each response that the mock served is one turn in the lake."""

import json

import pytest

from clients.agents import TOKENOPS

PROXY = "http://127.0.0.1:7878"  # inside the rig's own network, as is the mock
THROUGH = f"""
TOKENOPS_PRICING_REFRESH_DISABLED=true {TOKENOPS} start & daemon=$!
until [ -e ~/.tokenops/daemon.url ]; do sleep 0.1; done
"$@"; code=$?
kill $daemon; wait $daemon; exit $code
"""
KINDS = "input_tokens, cache_read_tokens, cache_write_tokens, output_tokens"


def through_the_proxy(agent, provider, *command):
    """The lake's turns, by response id."""
    agent.tokenops("provider", "set", provider, "http://127.0.0.1:8399")
    agent.plan("Look twice", agent.read("notes.txt"), agent.shell("touch made"))
    agent.inside("sh", "-c", THROUGH, "-", *command, "Look twice")
    assert (agent.project / "made").exists()
    assert "x-tokenops" not in agent.sent().lower()
    turns = rows(agent, f"response_id, {KINDS} FROM turns")
    assert len(turns) == len({turn[0] for turn in turns}) >= 3
    both = "DISTINCT harness, execution_id, latency_ms >= 0, directory IS NOT NULL FROM turns"
    assert rows(agent, f"{both} WHERE source != 'proxy'") == [(agent.client, "run-1", True, True)]
    assert rows(agent, "count(DISTINCT session_id), count(DISTINCT harness) FROM turns") == [(1, 1)]
    return {turn[0]: turn[1:] for turn in turns}


def rows(agent, query):
    found = json.loads(agent.tokenops("sql", f"SELECT {query}", "--json").stdout)
    return [tuple(row.values()) for row in found]


def lines(path):
    return map(json.loads, path.read_text().splitlines())


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
def test_claude_code(agent):
    header = "ANTHROPIC_CUSTOM_HEADERS=X-Tokenops-Execution-Id: run-1"
    command = ("env", f"ANTHROPIC_BASE_URL={PROXY}/anthropic", header, *agent.headless)
    turns = through_the_proxy(agent, "anthropic", *command)
    names = ("input", "cache_read_input", "cache_creation_input", "output")
    assert turns == {
        row["id"]: tuple(row["usage"][f"{name}_tokens"] for name in names)
        for row in lines(agent.state / "served.jsonl")
    }


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex(agent):
    url = f'model_providers.mock.base_url="{PROXY}/openai/v1"'
    header = 'model_providers.mock.http_headers={"X-Tokenops-Execution-Id"="run-1"}'
    turns = through_the_proxy(agent, "openai", *agent.headless, "-c", url, "-c", header)
    served = {}
    for row in lines(agent.home / "mock-log/served.jsonl"):
        usage = row["usage"]
        cache = tuple(usage["input_tokens_details"].values())
        uncached = usage["input_tokens"] - sum(cache)
        served[row["response_id"]] = (uncached, *cache, usage["output_tokens"])
    assert turns == served
    windows = "DISTINCT provider, series, window_minutes, used_percent FROM readings WHERE source"
    proxied = set(rows(agent, f"{windows} = 'proxy'"))
    assert ("openai", "codex", 300, 11.5) in proxied
    assert proxied == set(rows(agent, f"{windows} != 'proxy'"))
