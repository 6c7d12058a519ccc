"""Assessments of work: how they are recorded, combined and joined to turns."""

import json

import pytest

from support import HOUR, MINUTE, NOW, run_of

START = NOW - 10 * HOUR


def judged(execution, result="achieved", strength="human", minute=0, **detail):
    detail = json.dumps({"result": result, "strength": strength} | detail)
    time = START + minute * MINUTE
    return {"kind": "outcome", "target": execution, "time": time, "detail": detail}


@pytest.mark.parametrize(
    ("assessments", "expected"),
    [
        pytest.param(["achieved verifier"], "achieved verifier", id="one stands"),
        pytest.param(
            ["not_achieved human", "achieved verifier"],
            "not_achieved human",
            id="a person outranks a later verifier",
        ),
        pytest.param(
            ["achieved self_report", "not_achieved verifier"],
            "not_achieved verifier",
            id="a verifier outranks the agent",
        ),
        pytest.param(["achieved human"] * 2, "achieved human", id="equals agree"),
        pytest.param(
            ["achieved human", "not_achieved human"], "partial human", id="equals disagree"
        ),
        pytest.param(
            ["achieved verifier", "not_achieved verifier", "achieved human"],
            "achieved human",
            id="a person settles a disagreement",
        ),
        pytest.param(
            ["achieved verifier", "superb oracle"],
            "achieved verifier",
            id="words from a newer version are skipped",
        ),
    ],
)
def test_the_strongest_evidence_decides(assessments, expected):
    events = [judged("e", *each.split(), minute=n) for n, each in enumerate(assessments)]
    [row] = run_of(events=events)["outcomes"].collect().to_dicts()
    assert f"{row['result']} {row['strength']}" == expected


def test_an_execution_keeps_what_any_assessment_said_of_it():
    events = [
        judged("e", strength="verifier", session_id="s1", attention_minutes=5),
        judged("e", minute=9, attention_minutes=15),
        {"kind": "config_change", "target": "e", "detail": '{"result": [1]}'},
    ]
    [row] = run_of(events=events)["outcomes"].collect().to_dicts()
    assert (row["session_id"], row["attention_minutes"]) == ("s1", 15)
    assert row["time"] == START + 9 * MINUTE


def test_a_turn_goes_by_execution_then_workflow_then_session():
    events = [
        judged("first", minute=10, session_id="s1"),
        judged("second", minute=20, session_id="s1"),
        judged("flow", minute=30, workflow_id="w"),
        judged("direct", minute=40),
    ]
    turns = {
        "early": (5, {}, "first"),
        "between": (15, {}, "second"),
        "late": (25, {}, "second"),
        "in workflow": (5, {"workflow_id": "w"}, "flow"),
        "named": (5, {"workflow_id": "w", "execution_id": "direct"}, "direct"),
        "unjudged execution": (5, {"execution_id": "other"}, "first"),
        "elsewhere": (5, {"session_id": "s2"}, None),
    }
    rows = [{"turn_id": n, "time": START + m * MINUTE} | more for n, (m, more, _) in turns.items()]
    placed = run_of(events=events, turns=rows)["turn_outcomes"].collect()
    found = dict(placed.select("turn_id", "execution_id").rows())
    assert found == {name: goes for name, (_, _, goes) in turns.items() if goes}


STEPS = {
    "edit": {"kind": "edit", "outcome": "ok"},
    "failed-edit": {"kind": "edit", "outcome": "error"},
    "sed": {"writes": True, "outcome": "ok"},
    "commit": {"writes": True, "commits": True, "outcome": "ok"},
    "pass": {"verifier": True, "outcome": "ok"},
    "logged-pass": {"verifier": True, "writes": True, "outcome": "ok"},
    "fail": {"verifier": True, "outcome": "error"},
    "denied": {"verifier": True, "outcome": "denied"},
    "running": {"verifier": True},
}


@pytest.mark.parametrize(
    ("calls", "passed"),
    [
        ("edit pass", True),
        ("edit fail", False),
        ("edit fail edit pass", True),
        ("edit pass fail", False),
        ("pass", True),
        ("edit", None),
        ("edit pass edit", None),
        ("edit pass sed", None),
        ("edit pass failed-edit", True),
        ("edit pass commit", True),
        ("edit logged-pass", True),
        ("edit denied", None),
        ("edit fail running", False),
    ],
)
def test_only_a_finished_verifier_after_the_final_edit_counts(calls, passed):
    steps = [STEPS[name] | {"sequence": n} for n, name in enumerate(calls.split())]
    assert run_of(steps=steps)["last_verifier"].collect()["passed"].to_list() == [passed]
