"""The tasks that the demo's user marked, and the outcomes that they recorded."""

from datetime import datetime
from itertools import cycle

import msgspec

from ...settings import paths
from ...settings.outcomes import EVENT
from ...settings.tasks import Task
from .conversation import MINUTE
from .files import Record, encoded, iso, spool
from .work import Session

RESULTS = ("achieved", "achieved", "partial", "achieved", "not_achieved")
EVERY = 4  # of the sessions that edited a file


def write(work: list[Session], now: int) -> None:
    """Into the process's own home."""
    done = [each for each in work if not each.parent_id and _edits(each) and _end(each) < now]
    chosen = sorted(done, key=_end, reverse=True)[::EVERY]
    spool(map(_outcome, chosen, cycle(RESULTS)))
    tasks = msgspec.json.Encoder().encode_lines(map(_task, chosen))
    (paths.data_dir() / "tasks.jsonl").write_bytes(tasks)


def _edits(session: Session) -> list[str]:
    """The prompts that led to an edit."""
    return [
        prompt.text
        for prompt in session.prompts
        if any(call.kind == "edit" for turn in prompt.turns for call in turn.calls)
    ]


def _end(session: Session) -> int:
    return session.prompts[-1].ended + MINUTE


def _task(session: Session) -> Task:
    span = (datetime.fromisoformat(iso(at)) for at in (session.prompts[0].at, _end(session)))
    return Task(session.id[-8:].lower(), _edits(session)[0], *span)


def _outcome(session: Session, result: str) -> Record:
    detail = {"result": result, "strength": "human", "evidence": "stated", "session_id": session.id}
    return {
        "type": "events",
        "id": f"outcome-{session.id}",
        "at": _end(session),
        "kind": EVENT,
        "target": f"{session.directory.name}-{session.id[-4:]}",
        "detail": encoded(detail),
    }
