"""`approve` and `deny`, and what the hook makes of them."""

import json
import os
import subprocess
import sys

import pytest
from boundaries.bounded import (
    ASK,
    answer,
    compiled,
    configure,
    hook,
    id_in,
    move_clock,
    payload,
    rule,
    spooled,
)

from support import DAY, MINUTE, tokenops, tokenops_json
from tokenops.guards.boundaries.crossing import check
from tokenops.reports.actions import perform
from tokenops.reports.boundaries import standing
from tokenops.reports.boundaries.changes import set_stage
from tokenops.reports.boundaries.options import BoundaryOptions
from tokenops.settings.errors import Refused, UsageError
from tokenops.settings.sections.boundaries import Boundary, rule_of

COMMAND = [sys.executable, "-P", "-m", "tokenops.cli"]


def at_a_terminal(*arguments, typed="", **env):
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, typed.encode())
        return subprocess.run(
            [*COMMAND, *arguments],
            stdin=terminal,
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)


@pytest.fixture
def waiting():
    configure(ASK)
    return id_in(hook().refuse)


def test_a_request_keeps_its_id_until_its_answer_is_used(waiting):
    assert id_in(hook().refuse) == waiting
    answer(waiting)
    assert hook(session_id="other").refuse
    assert not hook().refuse
    assert id_in(hook().refuse) != waiting
    with pytest.raises(UsageError, match="Nothing waits"):
        answer(waiting)


def test_one_of_twenty_racing_hooks_gets_the_approval(waiting):
    answer(waiting)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([*COMMAND, "boundary-guard"], **pipes) for _ in range(20)]
    for racer in racers:
        racer.stdin.write(payload())
    for racer in racers:
        racer.stdin.close()
    said = []
    for racer in racers:
        with racer:
            said.append(racer.stdout.read())
    assert said.count("") == 1
    assert len({id_in(each) for each in said if each}) == 1
    assert len(spooled("decisions", "boundary")) == 2
    assert tokenops_json("boundaries", "status")["rules"][0]["matches"] == 21


@pytest.mark.parametrize("session", [False, True])
def test_an_approval_lasts_a_day_at_most(waiting, session, monkeypatch):
    answer(waiting, session=session)
    if session:
        move_clock(monkeypatch, DAY - MINUTE)
        assert [hook().refuse for _ in range(3)] == [None] * 3
    move_clock(monkeypatch, DAY)
    assert id_in(hook().refuse) != waiting


def test_each_rule_needs_its_own_approval_and_none_is_wasted():
    configure(rule(name="a"), rule(name="b"))
    answer(id_in(hook().refuse))
    second = hook().refuse
    assert "boundary b:" in second
    answer(id_in(second))
    assert [bool(hook().refuse) for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    ("client", "entry", "require", "asks"),
    [
        ("claude-code", "cli", "ask", True),
        ("claude-code", "sdk-cli", "ask", False),
        ("claude-code", "cli", "approver:admin", False),
        ("claude-code", "cli", "deny", False),
        ("codex", "cli", "ask", False),
        ("opencode", "cli", "ask", False),
    ],
)
def test_only_an_attended_claude_code_is_prompted(client, entry, require, asks, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
    configure(rule(require=require))
    verdict = hook(client=client)
    assert (bool(verdict.ask), bool(verdict.refuse)) == (asks, not asks)


def test_a_question_that_the_client_asks_is_not_left_waiting(waiting, monkeypatch):
    def listed():
        return [each.id for each in standing.build(BoundaryOptions()).waiting]

    assert listed() == [waiting]
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert (id_in(hook().ask), listed()) == (waiting, [])
    answer(waiting, session=True)  # as the question offers
    assert not hook().ask


def test_a_denial_takes_the_place_of_one_prompt_or_of_all(waiting, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert "Denied" in tokenops("deny", waiting, LOGNAME="dev").stdout
    assert "dev denied this step" in hook().refuse
    answer(again := id_in(hook().ask), "denied", session=True)
    answer(again, "denied")  # which must not shorten it
    assert all("denied" in hook().refuse for _ in range(3))


def test_a_deny_rule_takes_no_approval():
    configure(rule(require="deny"))
    with pytest.raises(Refused, match="boundaries demote r"):
        answer(id_in(hook().refuse))


def test_an_organisations_rule_is_only_denied_here():
    theirs = rule_of(Boundary("x", "share", require="approver:admin", stage="enforce"), "org")
    snapshot = compiled() | {"boundaries": {"rules": [theirs], "limits": []}}
    ruling = check(snapshot, "share", "team")
    with pytest.raises(Refused, match="admin answers org:x"):
        answer(ruling.id)
    with pytest.raises(Refused):
        set_stage("org:x", "shadow", actor="cli")
    assert answer(ruling.id, "denied", session=True).covers == "the next 24 hours"


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE"])
def test_approve_refuses_inside_an_agent_even_at_a_terminal(waiting, variable):
    done = at_a_terminal("approve", waiting, **{variable: "1"})
    assert (done.returncode, f"{variable} is set" in done.stderr) == (1, True)
    assert hook().refuse


def test_approve_needs_a_terminal(waiting):
    assert "only at a terminal" in tokenops("approve", waiting, check=False).stderr
    assert hook().refuse


def test_confirm_answers_only_on_y_and_the_decision_names_who_did(waiting):
    declined = at_a_terminal("approve", waiting, "--confirm", typed="\n")
    assert "all (ask)" in declined.stdout
    assert "claude-code s1" in declined.stdout
    assert hook().refuse
    assert (
        at_a_terminal("approve", waiting, "--confirm", typed="y\n", LOGNAME="dev").returncode == 0
    )
    assert not hook().refuse
    [event] = spooled("events", "decision_answer")
    assert event["target"] == waiting
    assert json.loads(event["detail"]) == {"answer": "approved", "user": "dev", "session": False}
    explained = tokenops("explain", waiting).stdout
    assert all(word in explained for word in ("every tool call", "approved", "dev"))


@pytest.mark.parametrize("actor", ["api", "mcp"])
def test_a_program_can_only_deny(waiting, actor):
    with pytest.raises(Refused):
        perform("boundaries/decisions", {"id": waiting, "decision": "approve"}, actor=actor)
    assert id_in(hook().refuse) == waiting
    perform("boundaries/decisions", {"id": waiting, "decision": "deny"}, actor=actor)
    assert "denied" in hook().refuse


def test_status_lists_what_waits_until_it_is_answered(waiting):
    shown = tokenops("boundaries", "status").stdout
    assert waiting in shown.partition("Waiting on you")[2]
    answer(waiting)
    assert tokenops_json("boundaries", "status")["waiting"] == []


@pytest.mark.parametrize("given", ["", payload()[:40], "[]"])
def test_a_call_that_cannot_be_read_goes_on_with_a_notice(given):
    configure(ASK)
    assert list(json.loads(tokenops("boundary-guard", stdin=given).stdout)) == ["systemMessage"]
