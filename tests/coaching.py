"""Driving the end-of-turn hook inside the test's own process."""

import json

from tokenops.coach.hook import respond
from tokenops.guards.clients import read_call
from tokenops.pipelines.snapshot import write_snapshot


def stop(session, transcript=None, client="claude-code", budget=None, **payload):
    """What the user is told."""
    payload = {"hook_event_name": "Stop", "session_id": session, **payload}
    payload["transcript_path"] = transcript and str(transcript)
    call = read_call(client, json.dumps(payload).encode())
    verdict = respond(call, write_snapshot(), {"budget": str(budget)} if budget else {})
    return verdict and verdict.tell_user
