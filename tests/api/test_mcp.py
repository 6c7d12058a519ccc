"""The MCP server, through the SDK's client."""

import asyncio
import json

import pytest
from mcp import Client, types

from lines import CLAUDE, claude_call, claude_reply, write
from support import MINUTE, NOW
from tokenops.reports.actions import perform
from tokenops.reports.answer import answer
from tokenops.reports.plans.session_budget import advice
from tokenops.reports.registry import report_named
from tokenops.reports.spend.options import SpendOptions
from tokenops.server import work
from tokenops.server.mcp.serve import create_server
from tokenops.server.mcp.shorten import MOST_BYTES, shortened
from tokenops.settings import daemon, spool
from tokenops.settings.config import load_config
from tokenops.settings.sections.command_fmt import FMT
from tokenops.settings.sections.routing import ROUTE

BUDGET = {"setting": "budget", "name": "week", "limit_tokens": 900, "window": "weekly"}
COMMAND = "tokenops budget set week --window weekly --limit-tokens 900"


class InProcess:
    """`Answers` with no second process. The parity test has the real one."""

    async def report(self, command, options, *, quote):
        return work.report(command, options, quote)

    async def write(self, target, *args, **kwargs):
        return perform(*args, **kwargs)


def call(name, arguments=None, **client):
    async def ask():
        async with Client(create_server(InProcess()), **client) as session:
            if name is None:
                return {tool.name: tool for tool in (await session.list_tools()).tools}
            return await session.call_tool(f"tokenops_{name}", arguments)

    return asyncio.run(ask())


def result_of(name, **arguments):
    done = call(name, arguments)
    assert not done.is_error, done.content
    return done.structured_content


def test_each_tool_says_what_it_is_and_none_takes_a_secret():
    tools = call(None)

    reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    named = "glance spend sessions status explain records pricing review_work agent_dx scorecard"
    assert reading >= {f"tokenops_{name}" for name in named.split()}
    changing = "prepare_work outcome configure budget_set boundaries coach routing routing_decide"
    assert tools.keys() - reading >= {f"tokenops_{name}" for name in changing.split()}
    assert all(tool.title and tool.output_schema for tool in tools.values())
    inputs = {name for tool in tools.values() for name in tool.input_schema["properties"]}
    inputs = set(inputs) - {"key", "token_budget"}  # a routing proposal's, and a count
    assert not {word for name in inputs for word in name.split("_")} & {"secret", "token", "key"}


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("spend", {"view": "burn", "top": 3}, "Those that fit: hours, include_sources"),
        ("spend", {"view": "burn", "hours": 169}, "hours is 169"),
        ("spend", {"view": "forecast", "horizon_days": 0}, "horizon_days is 0"),
        ("spend", {"view": "nothing"}, "summary, top"),
        ("sessions", {"quote": "yes"}, "quote cannot be used"),
        ("configure", {"name": "a"}, "Give setting as one of"),
        ("review_work", {}, "workflow_id is missing"),
        ("review_work", {"workflow_id": "w"}, "No workflow has"),
        ("records", {"view": "sql", "query": "SELECT error('ran')"}, "needs quote"),
        ("explain", {"term": "rework", "decision_id": "decision:ab"}, "No decision is recorded"),
        ("prepare_work", {"tool_density": 1.5}, "a share from 0 to 1"),
        ("fmt", {"view": "analyze", "root": "~"}, "root must be within"),
        ("fmt", {"view": "analyze", "root": "~/.claude/projects/../.."}, "root must be within"),
        ("fmt", {"view": "analyze", "root": "~/.claude/projects/none"}, "root names no folder"),
        ("fmt", {"recover_dir": "~"}, "recover_dir must be within"),
        ("budget_set", {"name": "a", "delete": True}, "`tokenops budget unset a`"),
    ],
)
def test_an_error_says_what_to_do(name, arguments, said):
    done = call(name, arguments)

    assert done.is_error
    assert said in done.content[0].text


def test_a_query_cannot_read_the_token():
    token = daemon.token()
    query = f"FROM read_text('{daemon.file('dashboard.token')}')"

    done = call("records", {"view": "sql", "query": query, "quote": True})

    assert done.is_error
    assert token not in str(done)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(
    ("action", "confirm", "changed"),
    [("accept", True, True), ("accept", False, False), ("decline", None, False)],
)
def test_a_setting_changes_only_if_the_user_confirms(mode, action, confirm, changed):
    asked = []

    async def user(context, params):
        asked.append(params.message)
        assert load_config().budgets == []
        content = None if confirm is None else {"confirm": confirm}
        return types.ElicitResult(action=action, content=content)

    done = call("configure", BUDGET, mode=mode, elicitation_callback=user)

    assert [message.splitlines()[-1] for message in asked] == [COMMAND]
    assert done.is_error != changed
    assert [budget.limit_tokens for budget in load_config().budgets] == [900] * changed


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_that_cannot_ask_is_given_the_command(mode):
    done = call("configure", BUDGET, mode=mode)

    assert done.is_error
    assert f"`{COMMAND}`" in done.content[0].text
    assert load_config().budgets == []


def test_pings_count_only_when_asked_for(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("a"))
    for _ in range(2):
        result_of("status", view="version")

    def turns(**options):
        return answer(report_named("spend"), SpendOptions(**options)).total.turns

    assert (turns(), turns(include_source=["mcp-session"])) == (1, 3)


def test_work_is_prepared_reviewed_and_judged(home, monkeypatch):
    at = NOW - 30 * MINUTE
    write(home / CLAUDE / "s2.jsonl", claude_reply("other", session="s2", at=at + MINUTE))
    write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("before", 7, at=at - MINUTE),
        claude_call("call", "mcp__tokenops__tokenops_prepare_work", {}, at=at),
        claude_reply("first", 400, at=at + MINUTE),
        claude_reply("second", 100, usage={"cache_read_input_tokens": 900}, at=at + 2 * MINUTE),
    )
    with monkeypatch.context() as earlier:
        earlier.setenv("TOKENOPS_NOW", at.isoformat())
        task = {"instruction": "list zzfiles", "model": "claude-opus-5-6", "repository": "a/shop"}
        ready = result_of("prepare_work", **task)
    name = {"workflow_id": ready["workflow_id"]}

    review = result_of("review_work", **name)
    judged = result_of("outcome", execution_id=ready["execution_id"], result="achieved", **name)

    assert ready["model_advice"]["action"] == "switch"
    assert "haiku" in ready["model_advice"]["model"]
    assert ready["headroom"]["error"] == "plans_unconfigured"
    assert [step["context_growth_tokens"] for step in review["steps"]] == [None, 390, 600]
    assert review["context"] == {"first_tokens": 10, "last_tokens": 1000, "peak_tokens": 1000}
    assert (judged["record"]["standing_strength"], judged["record"]["turns"]) == ("self_report", 3)
    rows = result_of("spend", view="top", by="workflow")["top"]["rows"]
    turns = {name["workflow_id"]: 3, "claude-code:s1": 1, "claude-code:s2": 1}
    assert {row["key"]: row["turns"] for row in rows} == turns
    kept = "SELECT detail ->> 'repository' AS name FROM events WHERE kind = 'work_prepared'"
    assert result_of("records", view="sql", query=kept, quote=True)["sql"] == [{"name": "a/shop"}]
    assert all(b"zzfiles" not in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_workflows_and_applied_optimizations_are_counted_among_events(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("a"), claude_reply("b"))
    write(home / CLAUDE / "s2.jsonl", claude_reply("c", session="s2"))
    for kind, stage in ((ROUTE, "act"), (ROUTE, "shadow"), (FMT, "act")):
        spool.append("decisions", kind=kind, stage=stage, advised_model="m", evidence="{}")

    kinds = result_of("records", view="events")["events"]["kinds"]

    counts = {"workflow.started": 2, "optimization.applied": 2}
    assert {each["kind"]: each["count"] for each in kinds} == counts


def test_burn_rate_and_cache_share(home):
    cached = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}
    write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("old", 200, 0, at=NOW - 200 * MINUTE),
        claude_reply("new", 100, 200, usage=cached, at=NOW - 70 * MINUTE),
    )

    burn = result_of("spend", view="burn", hours=2)["burn"]
    cache = result_of("spend", view="cache")["cache"]

    assert burn["total"]["tokens_per_hour"] == 500
    assert [hour["hour"] for hour in burn["hours"]] == ["2027-01-03T10:00:00Z"]
    assert cache["total"]["hit_percent"] == cache["models"][0]["hit_percent"] == 60


@pytest.mark.parametrize(
    ("left", "action"),
    [
        (None, "unknown"),
        (40.1, "continue"),
        (40, "switch_model"),
        (20, "slow_down"),
        (5.1, "slow_down"),
        (5, "wait_for_reset"),
    ],
)
def test_the_session_budgets_advice(left, action):
    assert advice(left) == action


def test_a_long_answer_is_cut_and_says_so():
    whole = answer(report_named("pricing show"), report_named("pricing show").options())

    done, few = call("pricing"), result_of("pricing", limit=2)

    shown = done.structured_content["rates"]["rates"]
    assert MOST_BYTES / 2 < len(done.content[0].text) < MOST_BYTES + 500
    note = {"field": "rates.rates", "shown": len(shown), "of": len(whole.rates)}
    assert note in done.structured_content["cut"]
    assert few["rates"]["rates"] == shown[:2]


def test_one_huge_row_is_cut_inside_and_totals_stay():
    cut = shortened({"rows": [{"text": "é" * 50_000}] * 2, "total": 7})

    assert len(json.dumps(cut, ensure_ascii=False).encode()) < MOST_BYTES + 500
    assert [(note["field"], note["of"]) for note in cut["cut"]] == [
        ("rows", 2),
        ("rows.0.text", 50_000),
    ]
    assert cut["total"] == 7


@pytest.mark.parametrize(
    ("change", "said"),
    [
        pytest.param(BUDGET | {"limit_tokens": 901}, "could loosen", id="a higher limit"),
        pytest.param(
            BUDGET | {"name": "new", "limit_tokens": None}, "needs a limit", id="no limit"
        ),
        pytest.param({"setting": "plan", "provider": "openai", "plan": "x"}, "'x'", id="no plan"),
    ],
)
def test_the_user_is_not_asked_about_a_change_that_would_fail(change, said):
    perform("budgets", {"name": "week", "limit_tokens": 900, "window": "weekly"}, actor="api")
    asked = []

    async def user(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="accept", content={"confirm": True})

    done = call("configure", change, elicitation_callback=user)

    assert (asked, done.is_error) == ([], True)
    assert said in done.content[0].text
