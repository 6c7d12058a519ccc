"""`spend waste` and its finding, from transcripts, a real repository and the spool."""

import os
import subprocess

import pytest

from lines import CLAUDE, claude_prompt, claude_reply, write
from spending import configure
from support import DAY, HOUR, MINUTE, NOW, tokenops, tokenops_json
from tokenops.cli.commands import COMMANDS
from tokenops.pipelines import results
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.readers.rows import millis
from tokenops.reports.findings import worded
from tokenops.settings import spool
from tokenops.settings.thresholds.waste import CLASSES

MODEL = "claude-sonnet-4-5"  # $3 for a million input tokens


def session(home, name, at, tokens, folder):
    where = {"session": name, "cwd": str(folder)}
    reply = claude_reply(name, tokens, 0, model=MODEL, at=at + MINUTE, **where)
    write(home / CLAUDE / f"{name}.jsonl", claude_prompt("list the routes", at=at, **where), reply)


@pytest.fixture(autouse=True)
def shop(home):
    """A session before a commit, a later one with none, and one in a folder that is gone."""
    shop, at = home / "shop", (NOW - 5 * DAY + HOUR).isoformat()
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    dated = os.environ | {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
    subprocess.run(["git", "init", "-q", shop], check=True)
    commit = ["git", "-C", shop, "commit", "-q", "--allow-empty", "-m", "Start"]
    subprocess.run(commit, env=dated, check=True)
    session(home, "kept", NOW - 5 * DAY, 10_000, shop)
    session(home, "left", NOW - 3 * DAY, 100_000, shop)
    session(home, "lost", NOW - 3 * DAY, 40_000, home / "gone")
    return shop


def tokens_of(result):
    return {each["class"]: each["tokens"] for each in result["classes"] if each["tokens"]}


def test_only_a_session_in_a_readable_repository_is_abandoned():
    result = tokenops_json("spend", "waste")
    assert (result["used"]["tokens"], result["used"]["usd"]) == (150_000, pytest.approx(0.45))
    assert tokens_of(result) == {"abandoned_sessions": 100_000}
    assert (result["avoidable"]["usd"], result["unjudged_sessions"]) == (pytest.approx(0.3), 1)
    assert result["next_step"]["class"] == "abandoned_sessions"


def test_without_git_no_session_is_abandoned(home):
    result = tokenops_json("spend", "waste", PATH=str(home))
    assert (tokens_of(result), result["unjudged_sessions"]) == ({}, 3)


@pytest.mark.parametrize("lake", ["true", "false"])
def test_spooled_decisions_are_measured(lake):
    whose = {"session_id": "kept", "at": millis(NOW - 5 * DAY)}
    models = {"model": MODEL, "advised_model": "claude-haiku-4-5", "work_kind": "lookup"}
    spool.append("decisions", kind="model_advice", stage="advise", **models, **whose)
    spool.append("decisions", kind="reread", stage="act", tokens=5000, **whose)
    spool.append("decisions", kind="reread", stage="act", tokens=-1, **whose)
    result = tokenops_json("spend", "waste", TOKENOPS_STORAGE_ENABLED=lake)
    tier = result["classes"][2]
    assert (tier["measured"], tier["tokens"], tier["usd"]) == (True, 10_000, pytest.approx(0.02))
    assert (result["realized"]["tokens"], result["realized"]["usd"]) == (5000, pytest.approx(0.015))


def test_the_view_says_what_is_not_measured_and_which_limit_was_passed():
    configure("coaching: {context_limits: [{max_context_tokens: 30000}]}")
    lines = tokenops("spend", "waste", COLUMNS="80").stdout.splitlines()
    text = " ".join(" ".join(lines).split())
    assert max(map(len, lines)) <= 80
    assert "oversized context 80.0k $0.24 2 compact tip" in text
    assert "over-tiered model - - - model routing" in text
    assert "Realized savings: not measured" in text
    assert "coaching.context_limits" in text
    assert "Claude Code 30.0k 600.0k 5.0k 4" in text


def test_a_refresh_stores_the_weeks_finding_for_the_glance():
    refresh()
    [found] = worded(results.stored("waste_findings").frame.lazy())
    assert (found.title, found.command) == ("Last 7 days: ~$0.30 avoidable", "tokenops spend waste")
    assert found.title in [each["title"] for each in tokenops_json("glance")["findings"]]


def test_every_next_step_is_a_command_that_exists():
    suggested = {each.command for each in CLASSES.values() if each.command}
    assert {text.removeprefix("tokenops ").partition(" -")[0] for text in suggested} <= set(
        COMMANDS
    )
