"""The read guard inside the real agents."""

import json

import pytest

REFUSAL = "you have already read all of"


def guard(agent):
    agent.tokenops("hooks", "install", "--read-guard", "--shell-reads", "--client", agent.client)
    agent.tokenops("config", "set", "coach.powers.waste", "autonomous")


def rows(agent, query):
    return json.loads(agent.tokenops("sql", query, "--json").stdout)


def test_a_reread_is_refused_with_a_reason_and_goes_through_when_asked_again(agent):
    guard(agent)
    agent.run("Look three times", *[agent.read("notes.txt")] * 3)

    _, first, second, third = map(json.dumps, agent.requests())
    assert "second line" in first
    assert REFUSAL not in first
    assert REFUSAL in second
    assert third.rfind("second line") > third.rfind(REFUSAL)
    assert rows(agent, "select kind, stage, harness from decisions") == [
        {"kind": "reread", "stage": "act", "harness": agent.client}
    ]
    answers = rows(agent, "select detail from events where kind = 'decision_answer'")
    assert [json.loads(row["detail"])["answer"] for row in answers] == ["retried"]


def test_a_file_that_changed_or_arrived_cut_is_read_again(agent):
    guard(agent)
    (agent.project / "long.txt").write_text("".join(f"line {n}\n" for n in range(30_000)))
    notes, long = agent.read("notes.txt"), agent.read("long.txt")
    agent.run("Look again", notes, agent.shell("echo third line >>notes.txt"), notes, long, long)

    assert len(agent.requests()) == 6
    assert REFUSAL not in agent.sent()


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
def test_a_file_is_read_again_after_a_compaction(agent):
    guard(agent)
    notes = agent.read("notes.txt")
    full = agent.shell("true") | {"usage": {"input_tokens": 990_000}}
    agent.run(
        "Work on calc.py", notes, full, agent.say("<summary>Work on calc.py</summary>"), notes
    )

    (transcript,) = agent.home.glob(".claude/projects/*/*.jsonl")
    _, after = transcript.read_text().split('"compact_boundary"')
    assert "second line" in after
    assert REFUSAL not in after


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_a_file_that_a_script_read_and_did_not_print_is_read_again(agent):
    guard(agent)
    unseen = {"call": "exec", "input": "await tools.exec_command({cmd: 'cat notes.txt'});"}
    agent.run("Look again", unseen, agent.read("notes.txt"))

    assert "second line" in agent.sent()
    assert REFUSAL not in agent.sent()
