"""Attempts, the observational comparison, and a whole trial through the real proxy."""

import json

import httpx
import pytest

from proxy.vendors import Upstream, messages, whole
from serving import running_daemon
from support import HOUR, MINUTE, NOW, run_of, tokenops, tokenops_json
from tokenops.settings import spool
from tokenops.settings.edits import edit_config

BIG, SMALL = "claude-opus-5-6", "claude-sonnet-5-6"
START = NOW - 5 * HOUR


def at(minutes, **row):
    return {"time": START + minutes * MINUTE} | row


def outcome(execution, result, minutes=200, strength="human", **detail):
    detail = json.dumps({"result": result, "strength": strength} | detail)
    return at(minutes, kind="outcome", target=execution, detail=detail)


def attempts(*columns, gap=10, **tables):
    found = run_of(given={"idle_gap": gap * MINUTE}, **tables)["attempts"]
    return found.select(columns).collect().rows()


@pytest.mark.parametrize(("gap", "turns"), [(10, [2, 2]), (11, [4]), (5, [1, 1, 2])])
def test_a_pause_longer_than_the_gap_starts_an_attempt(gap, turns):
    found = attempts("turns", gap=gap, turns=[at(0), at(10), at(21), at(22)])
    assert [n for (n,) in found] == turns


def test_sessions_are_apart_and_an_execution_is_never_split():
    turns = [at(0), at(1, session_id="s2"), at(2, execution_id="x"), at(90, execution_id="x")]
    found = attempts("work", "turns", turns=turns)
    assert found == [("claude-code:s1", 1), ("claude-code:s2", 1), ("x", 2)]


def test_only_what_was_done_touches_an_attempt_and_an_outcome_counts_once():
    turns = [at(0), at(30), at(60, response_id="r1"), at(90, response_id="r2")]
    decisions = [
        at(1, kind="reread", stage="act"),
        at(31, kind="reread", stage="shadow"),
        at(31, kind="reread", stage="act", session_id="s2"),
        at(60, kind="route", stage="act", decision_id="d1"),
        at(90, kind="route", stage="shadow", decision_id="d2"),
    ]
    events = [outcome("job", "achieved", session_id="s1")]
    for n in "12":
        served = json.dumps({"answer": "served", "response_id": f"r{n}"})
        events.append(at(95, kind="decision_answer", target=f"d{n}", detail=served))
    found = attempts("touched", "result", turns=turns, decisions=decisions, events=events)
    assert found == [(True, None), (False, None), (True, None), (False, "achieved")]


@pytest.mark.parametrize(
    ("last", "strength", "success", "harm"),
    [
        ("achieved", "verifier", 100, False),
        ("partial", "human", 80, True),
        ("not_achieved", "self_report", 100, None),
    ],
)
def test_the_observed_cohorts(last, strength, success, harm):
    turns = [
        at(n, execution_id=str(n), session_id=str(n), input_tokens=100 if n < 5 else 40)
        for n in range(11)
    ]
    turns[5]["latency_ms"] = 70
    acts = [at(n, kind="model_advice", stage="act", session_id=str(n)) for n in range(5, 11)]
    events = [outcome(str(n), "achieved") for n in range(9)] + [outcome("9", last, 200, strength)]
    run = run_of(turns=turns, decisions=acts, events=events)
    found = run["observed_difference"].collect().row(0, named=True)
    touched = [found["touched"][key] for key in ("attempts", "success_percent", "mean_latency_ms")]
    assert (touched, found["harm"]) == ([6, success, 70], harm)
    assert (found["tokens_less"]["estimate"], found["tokens_less"]["established"]) == (60, True)


class Models(list):
    """For the mock: replies that name the model asked for. The small one uses half the tokens."""

    def __init__(self, upstream):
        self.asked = upstream.asked

    def pop(self, _):
        model = json.loads(self.asked[-1].body)["model"]
        usage = {"input_tokens": 1950 if model == BIG else 950, "output_tokens": 50}
        reply = messages(f"msg_{len(self.asked)}").whole | {"model": model, "usage": usage}
        return whole(json.dumps(reply).encode())


def test_a_trial_through_the_proxy_outlasts_a_restart_and_finds_the_gain():
    def work(url, executions):
        with httpx.Client(base_url=url) as http:
            asked = (
                http.post(
                    "/mock/v1/messages",
                    json={"model": BIG, "messages": []},
                    headers={"X-Tokenops-Execution-Id": f"job-{n}"},
                )
                for n in executions
            )
            return [reply.json()["model"] for reply in asked]

    with Upstream() as upstream:
        upstream.replies = Models(upstream)
        edit_config({"providers.mock": upstream.url, "mode": "active"}, actor="cli")
        began = tokenops_json("experiment", "start", "mock", BIG, SMALL, "--pairs", 6)
        with running_daemon() as (url, _):
            before = work(url, range(5))
        with running_daemon() as (url, _):
            after = work(url, range(13))
            work(url, range(5, 12))
    assert after[:5] == before
    assert (after.count(SMALL), after[12]) == (6, BIG)
    said = " ".join(tokenops("verify").stdout.split())
    assert "in 6 pairs, a side is still running" in said
    assert "no proof of cause" in said

    for n in range(12):
        spool.record_event("outcome", f"job-{n}", result="achieved", strength="verifier")
    found = tokenops_json("verify", "--each")

    trial = found["experiment"]
    assert trial["experiment_id"] == began["experiment"]["experiment_id"]
    assert (found["comparison"], trial["state"], trial["verdict"]) == (
        "randomized",
        "complete",
        "variant",
    )
    assert (trial["baseline"]["mean_tokens"], trial["variant"]["mean_tokens"]) == (4000, 2000)
    assert trial["low_pct"] == pytest.approx(50)
    assert (found["evidence"]["level"], len(found["attempts"])) == ("supported", 13)
