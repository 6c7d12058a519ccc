"""Calling a hook inside the test's own process, with a real client's payload."""

import json
from importlib import import_module

from support import ROOT
from tokenops.cli.main import HOOKS
from tokenops.guards.clients import read_call, render
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.settings import epoch, paths, snapshot


def payload(name, client="claude-code", **changes):
    given = json.loads((ROOT / f"fixtures/payloads/{client}/{name}.json").read_text())
    return given | {"transcript_path": None} | changes


def hook(command, given, client="claude-code"):
    """What the hook prints, parsed."""
    call = read_call(client, json.dumps(given).encode())
    config = snapshot.current(epoch.seconds()) or write_snapshot()
    verdict = import_module(f"tokenops.{HOOKS[command]}").respond(call, config, {})
    return json.loads(render(call, verdict) or "{}")


def spooled(table):
    """Every line, so that a row written twice shows."""
    lines = (
        line for day in paths.data_dir().glob("spool/*") for line in day.read_text().split("\n")
    )
    return [row for row in map(json.loads, filter(None, lines)) if row["type"] == table]


def answers():
    rows = (row for row in spooled("events") if row["kind"] == "decision_answer")
    return [(row["target"], json.loads(row["detail"])["answer"]) for row in rows]


def configure(text):
    file = paths.data_dir().parent / ".config/tokenops/config.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
