"""The user's answer to a tip, or to an unusual-spend finding."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ..guards import ledger, state
from ..guards.payload import moment
from ..pipelines.coach_figures import ANOMALY_ANSWERS
from ..settings import clock
from ..settings.errors import TokenOpsError
from ..settings.sections.coach import Answer
from ..settings.thresholds.tips import EXPECTED_DAYS
from . import journal
from .records import Given, Journal

ANOMALY = "anomaly"


@dataclass(frozen=True, slots=True)
class Answered:
    id: str
    kind: str
    about: str
    answer: Answer
    until: datetime | None  # the end of a snooze, or of an expected pattern


def answer_tip(answer: Answer, tip_id: str | None, snooze: timedelta, *, actor: str) -> Answered:
    """With no id, the newest tip that reached the user and has no answer."""
    now = clock.now()
    until = now + snooze if answer == "snooze" else None
    with journal.editing(now.timestamp()) as recent:
        tip = _named(recent, tip_id)
        tip.answer = answer
        if until:
            recent.snoozed[tip.kind] = until.timestamp()
        for other in recent.tips:  # the earlier tips of its episode are no longer ignored either
            if other.is_open and (other.kind, other.session) == (tip.kind, tip.session):
                other.outcome = "unseen" if other.delivery else None
        journal.post_open_tip(recent, tip.session)
        return _recorded(Answered(tip.id, tip.kind, tip.about, answer, until), actor)


def answer_anomaly(
    answer: Answer, finding_id: str, pattern: str | None, snooze: timedelta, *, actor: str
) -> Answered:
    """A rise with no likely cause has no pattern, so `expected` only closes that day."""
    now = clock.now()
    lasting = now + timedelta(EXPECTED_DAYS)
    until = {"snooze": now + snooze, "expected": lasting if pattern else None}.get(answer)
    with state.Editing(*ANOMALY_ANSWERS) as closed:
        for key in [key for key in closed if (moment(closed, key) or 0) <= now.timestamp()]:
            del closed[key]
        if answer != "snooze":
            closed[finding_id] = lasting.timestamp()
        if until:
            closed[pattern if pattern and answer == "expected" else ANOMALY] = until.timestamp()
    return _recorded(Answered(finding_id, ANOMALY, finding_id, answer, until), actor)


def _named(recent: Journal, tip_id: str | None) -> Given:
    given = [tip for tip in reversed(recent.tips) if tip.delivery]
    if tip_id is None:
        if tip := next((tip for tip in given if not tip.answer), None):
            return tip
        raise TokenOpsError("No tip is waiting for an answer. To answer a finding, give its --id.")
    if tip := next((tip for tip in given if tip.id in (tip_id, f"decision:{tip_id}")), None):
        return tip
    raise TokenOpsError(f"No recent tip has the id {tip_id!r}. Leave out --id for the newest one.")


def _recorded(done: Answered, actor: str) -> Answered:
    until = {"until": done.until.timestamp()} if done.until else {}
    ledger.answer(done.id, done.answer, actor=actor, of=done.kind, **until)
    return done
