"""Routing through the real proxy, set and answered over the API and MCP."""

import asyncio
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from mcp import types

from api.asking import mcp_client
from proxy.vendors import Upstream, proxy, whole
from serving import running_daemon, until
from spending import configure
from support import HOUR, NOW, tokenops, tokenops_json
from tokenops.coach.router import Request, route
from tokenops.reports.boundaries.changes import renew_figures
from tokenops.reports.routing import proposals
from tokenops.reports.trials.changes import start
from tokenops.reports.trials.options import TrialStart
from tokenops.settings import spool
from tokenops.settings.config import load_config
from tokenops.settings.edits import edit_config

HAIKU, SONNET, OPUS = "claude-haiku-4-5", "claude-sonnet-5", "claude-opus-5"
KEY = f"anthropic|{HAIKU}|{OPUS}"
UP = {"provider": "anthropic", "from_model": HAIKU, "to_model": OPUS}


@contextmanager
def upstream(overloaded):
    """Each reply takes 100,000 tokens in: 10 cents on Haiku, 20 on Sonnet, 50 on Opus."""
    asked = []

    class Messages(BaseHTTPRequestHandler):
        def do_POST(self):
            model = json.loads(self.rfile.read(int(self.headers["content-length"])))["model"]
            asked.append(model)
            usage = {"input_tokens": 100_000, "output_tokens": 0}
            message = {"id": f"msg_{len(asked)}", "type": "message", "model": model, "usage": usage}
            body = json.dumps(message).encode()
            self.send_response(529 if model in overloaded else 200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Messages) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_requests_are_routed_and_recorded_under_the_model_that_answered():
    overloaded = set()
    with upstream(overloaded) as (url, asked), running_daemon() as served:
        watch = {"name": "all", "action": "model_route", "require": "allow", "stage": "enforce"}
        edit_config({"providers.anthropic": url, "boundaries": [watch]}, actor="cli")
        token = {"authorization": f"Bearer {served.token}"}

        def api(path, **body):
            method = "POST" if body else "GET"
            place = f"{served.url}/api/{path}"
            return httpx.request(method, place, json=body or None, headers=token, timeout=60)

        def send(model, workflow):
            body = {"model": model, "messages": [{"role": "user", "content": "hi"}]}
            named = {"x-tokenops-workflow-id": workflow}
            reply = httpx.post(f"{served.url}/anthropic/v1/messages", json=body, headers=named)
            return reply.json().get("model", reply.status_code)

        tokenops("routing", "rule", "set", "anthropic", OPUS, SONNET, "--fallback", HAIKU)
        assert send(OPUS, "passive") == OPUS
        api("mode", mode="active").raise_for_status()
        assert send(OPUS, "active") == SONNET
        overloaded.add(SONNET)
        assert send(OPUS, "fallback") == HAIKU

        api("preferred-models", provider="anthropic", model=SONNET).raise_for_status()
        api("routing/rules", **UP).raise_for_status()
        assert send(HAIKU, "proposed") == HAIKU
        until(lambda: [p["key"] for p in api("routing/proposals").json()["proposals"]] == [KEY])
        assert api("preferred-models", provider="anthropic", model=OPUS).status_code == 403
        assert api("routing/decisions", key=KEY, decision="approve").json()["status"] == "approved"
        assert send(HAIKU, "approved") == OPUS

        assert api("boundaries").json()["rules"][0]["binds"][0]["state"] == "enforced"
        assert api("mode").json()["subsystems"][-1]["effective"] == "autonomous"
        edit_config({"model_policy.deny": [SONNET]}, actor="cli")
        until(lambda: send(SONNET, "forbidden") == 403)

    assert asked[:6] == [OPUS, SONNET, SONNET, HAIKU, HAIKU, OPUS]
    turns = tokenops_json("sql", "SELECT workflow_id, model FROM turns")
    assert {each["workflow_id"]: each["model"] for each in turns} == {
        **{"passive": OPUS, "active": SONNET, "fallback": HAIKU},
        **{"proposed": HAIKU, "approved": OPUS},
    }
    listed = tokenops_json("optimizations")["optimizations"]
    assert {each["workflow_id"]: (each["status"], each["saving_usd"]) for each in listed} == {
        "passive": ("recommended", pytest.approx(0.3)),
        "active": ("applied", pytest.approx(0.3)),
        "fallback": ("applied", pytest.approx(0.4)),
        "proposed": ("approved", None),
        "approved": ("applied", pytest.approx(-0.4)),
        "forbidden": ("refused", None),
    }


def answered_by(url, upstream, messages, **headers):
    upstream.replies.append(whole(b"{}", **headers))
    httpx.post(f"{url}/anthropic/v1/messages", json={"model": OPUS, "messages": messages})
    return json.loads(upstream.asked[-1].body)["model"]


def test_a_window_heard_by_the_proxy_moves_mechanical_turns_down():
    used = {"role": "assistant", "content": [{"type": "tool_use"}]}
    result = {"role": "user", "content": [{"type": "tool_result"}]}
    brief, long = ([used, result, {"role": "user", "content": "go " * n}] for n in (2, 90))
    window = {"anthropic_ratelimit_unified_5h_utilization": 0.8}
    window["anthropic_ratelimit_unified_5h_reset"] = int((NOW + HOUR).timestamp())
    smart = {"enabled": True, "models": {"anthropic": [SONNET, HAIKU]}}
    with Upstream() as mock:
        settings = {"mode": "active", "providers": {"anthropic": mock.url}}
        configure(json.dumps(settings | {"optimizer": {"smart_routing": smart}}))
        with proxy() as url:
            assert answered_by(url, mock, brief, **window) == OPUS
        renew_figures()  # as the daemon does each minute
        with proxy() as url:
            assert [answered_by(url, mock, said) for said in (brief, long)] == [HAIKU, OPUS]


def test_two_experiments_through_the_proxy_earn_a_route_that_needs_no_rule():
    def send(url, execution=""):
        named = {"x-tokenops-execution-id": execution}
        reply = http.post(f"{url}/anthropic/v1/messages", json={"model": OPUS}, headers=named)
        return reply.json()["model"]

    with upstream(set()) as (base, _), httpx.Client() as http:
        edit_config({"providers.anthropic": base, "mode": "active"}, actor="cli")
        with proxy() as url:
            for trial in "ab":
                start(TrialStart("anthropic", OPUS, SONNET, "metered_cost_usd"), actor="cli")
                for job in (f"{trial}{n}" for n in range(20)):
                    send(url, job)
                    spool.record_event("outcome", job, result="achieved", strength="verifier")
        tokenops("refresh")
        with proxy() as url:
            assert send(url) == OPUS
            edit_config({"coach.powers.models": "autonomous"}, actor="cli")
            assert send(url) == SONNET


def test_over_mcp_only_the_user_opens_a_ceiling():
    settings = {"optimizer": {"routing_rules": [UP]}, "preferred_models": {"anthropic": SONNET}}
    configure(json.dumps(settings))
    route(Request("anthropic", HAIKU), load_config())
    approve = "tokenops_routing", {"action": "decide", "key": KEY, "decision": "approve"}
    clear = "tokenops_configure", {"setting": "preferred_model", "provider": "anthropic"}
    clear[1]["clear"] = True
    replies, questions = [False, False, True, True], []

    async def user(context, params):
        questions.append(params.message.splitlines()[-1])
        return types.ElicitResult(action="accept", content={"confirm": replies.pop(0)})

    async def calls():
        async with mcp_client(elicitation_callback=user) as client:
            for call in (approve, clear, approve, clear):
                failed = (await client.call_tool(*call)).is_error
                waiting = len(proposals.build().proposals)
                yield failed, waiting, load_config().preferred_models.get("anthropic")

    async def states():
        return [each async for each in calls()]

    unchanged = (True, 1, SONNET)
    assert asyncio.run(states()) == [unchanged, unchanged, (False, 0, SONNET), (False, 0, None)]
    assert questions[:2] == [
        f"tokenops routing decide '{KEY}' approve",
        "tokenops preferred-model unset anthropic",
    ]
