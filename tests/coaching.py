"""Driving the end-of-turn hook inside the test's own process."""

import itertools
import json

from lines import CLAUDE, append, claude_reply, write
from support import NOW
from tokenops.coach.hook import respond
from tokenops.guards import statusline
from tokenops.guards.clients import read_call
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.settings import paths
from tokenops.settings.edits import edit_config


def stop(session, transcript=None, client="claude-code", budget=None, **payload):
    """What the user is told."""
    payload = {"hook_event_name": "Stop", "session_id": session, **payload}
    payload["transcript_path"] = transcript and str(transcript)
    call = read_call(client, json.dumps(payload).encode())
    verdict = respond(call, write_snapshot(), {"budget": str(budget)} if budget else {})
    return verdict and verdict.tell_user


class Talk:
    """A Claude Code session. A million tokens of output cost $10, and of cached input $0.20."""

    def __init__(self, home, session="s1", budget=100):
        self.session, self.budget, self.responses = session, budget, itertools.count()
        self.path = write(home / CLAUDE / f"{session}.jsonl")

    def spend(self, usd=0.0, context=0, responses=1, model="claude-sonnet-5"):
        for number in itertools.islice(self.responses, responses):
            usage = {"cache_read_input_tokens": context}
            line = {"model": model, "usage": usage, "at": number, "session": self.session}
            output = round(usd * 100_000) or 1
            append(self.path, claude_reply(f"{self.session}-{number}", 0, output, **line))

    def turn(self, *spending, **how):
        """Spend, end the turn, and return what the user is told."""
        self.spend(*spending, **how)
        return stop(self.session, self.path, budget=self.budget)

    def status_line(self, **payload):
        """Its second line, which is the open tip."""
        given = {"session_id": self.session, "model": {"id": "m"}, **payload}
        drawn = statusline.output(json.dumps(given).encode(), None, write_snapshot).decode()
        return drawn.splitlines()[1].partition(" ")[2] if drawn.count("\n") > 1 else None


def spooled(table):
    """The spool's rows in order, each with its evidence or detail beside its own columns."""
    files = sorted((paths.data_dir() / "spool").glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines() if line]
    return [
        row | json.loads(row.get("evidence") or row.get("detail") or "{}")
        for row in rows
        if row["type"] == table
    ]


def answers():
    return [(row["answer"], row.get("how")) for row in spooled("events") if "answer" in row]


def configure(**keys):
    edit_config({key.replace("__", "."): value for key, value in keys.items()}, actor="test")


def later(monkeypatch, span):
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + span).isoformat())
