"""Set rules, and put calls to the boundary hook in this process."""

import json
import re

from support import NOW
from tokenops.guards import clients
from tokenops.guards.boundaries import hook as boundary_guard
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.reports.boundaries import changes
from tokenops.settings import epoch, paths, snapshot
from tokenops.settings.config import config_path

ASK = "{name: all, action: continue, require: ask, stage: enforce}"
HARD = (
    "budgets: [{name: team, basis: tokens, window: daily, limit_tokens: 1000, mode: hard, "
    "stage: enforce}]\n"
)


def configure(*rules, more=""):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(f"boundaries: [{', '.join(rules)}]\n{more}")


def rule(when="", action="continue", require="ask", stage="enforce", name="r"):
    what = f"action: {action}, when: {{{when}}}"
    return f"{{name: {name}, {what}, require: '{require}', stage: {stage}}}"


def compiled():
    return snapshot.current(epoch.seconds()) or write_snapshot()


def payload(tool="Read", given=None, **fields):
    call = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": "/work/shop"}
    return json.dumps(call | {"tool_name": tool, "tool_input": given or {}} | fields)


def hook(tool="Read", given=None, client="claude-code", **fields):
    call = clients.read_call(client, payload(tool, given, **fields).encode())
    return boundary_guard.respond(call, compiled(), {}) or boundary_guard.Verdict()


def id_in(text):
    return re.search("bnd-[0-9a-f]{12}", text)[0]


def answer(id, word="approved", session=False):
    request = changes.approvable if word == "approved" else changes.open_request
    return changes.give(request(id), word, session=session, actor="cli")


def spooled(table, kind):
    files = (paths.data_dir() / "spool").glob("*.jsonl")
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines() if line]
    return [row for row in rows if row["type"] == table and row["kind"] == kind]


def move_clock(monkeypatch, by):
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + by).isoformat())
