"""Whether a tip is said, posted, held or put off, and what came of it. All pure."""

from typing import NamedTuple

from ..guards.calls import CLAUDE_CODE, CURSOR
from ..settings import notes
from ..settings.tips import FOLLOW_TURNS, IGNORES_DAYS, IGNORES_IN_A_ROW
from ..settings.waste import OVER_AFTER_HOURS
from .records import BUDGET, COMPACT, QUOTA, SAID, STATUS_LINE, Given, Journal, Rules, Session, Tip

DAY = 86_400


class Ruling(NamedTuple):
    delivery: str | None  # None for a shadow call
    why: str | None = None  # it was not said
    eligible: bool = False  # for the holdout


def ruling(
    tip: Tip, session: Session, journal: Journal, rules: Rules, now: float, midnight: float
) -> Ruling | None:
    """None for a tip that was given already, or that waits for a later turn."""
    if any((t.kind, t.key) == (tip.kind, tip.key) and t.until > now for t in journal.tips):
        return None
    ours = [t for t in journal.tips if (t.client, t.session) == (session.client, session.id)]
    said = [t.at for t in ours if t.delivery == SAID]
    if why := _silenced(tip, session, ours, journal, rules, now):
        return Ruling(None, why)
    if journal.snoozed.get(tip.kind, 0) > now and tip.kind != QUOTA:
        return None
    posted = STATUS_LINE if session.client == CLAUDE_CODE else None
    if tip.repeat and any(t.kind == tip.kind and t.urgent for t in ours):
        return Ruling(posted, "repeat")
    if 0 < rules.max_per_session <= len(said):
        return Ruling(None, "session_cap")
    if said and now - said[-1] < rules.min_interval:
        return None
    today = sum(t.delivery == SAID and t.at >= midnight for t in journal.tips)
    capped = 0 <= rules.max_per_day <= today
    if capped and not posted:
        return None
    eligible = rules.holdout > 0 and tip.kind in (BUDGET, COMPACT) and not tip.urgent
    if eligible and is_held(session.id, rules.holdout):
        return Ruling(None, "held", eligible)
    return Ruling(posted, "daily_cap", eligible) if capped else Ruling(SAID, None, eligible)


def _silenced(
    tip: Tip, session: Session, ours: list[Given], journal: Journal, rules: Rules, now: float
) -> str | None:
    reasons = {
        "observing": rules.powers["context" if tip.kind == COMPACT else "inform"] == "off",
        "no_channel": session.client == CURSOR or session.mute,
        "answered": any(t.kind == tip.kind and t.answer in ("ack", "expected") for t in ours),
        "quiet": rules.verbosity == "quiet" and not tip.urgent,
        "ignored": not tip.urgent and is_quieted(tip.kind, journal, now),
    }
    return next((why for why, holds in reasons.items() if holds), None)


def is_held(session_id: str, percent: int) -> bool:
    """As good as random, and the same for a session every time."""
    return int(notes.digest("holdout", session_id), 16) % 100 < percent


def is_quieted(kind: str, journal: Journal, now: float) -> bool:
    """Whether the latest tips of a kind were all ignored. It wears off as they age."""
    outcomes = [
        tip.outcome
        for tip in journal.tips
        if tip.kind == kind and tip.delivery and not tip.answer
        if tip.outcome in ("followed", "ignored") and now - tip.at < IGNORES_DAYS * DAY
    ]
    return kind != QUOTA and outcomes[-IGNORES_IN_A_ROW:] == ["ignored"] * IGNORES_IN_A_ROW


def outcome(
    tip: Given, session: Session, least_context: int | None, *, seen: bool
) -> tuple[str, str | None] | None:
    """What came of an open tip, and how. None while there is still time to follow it."""
    if tip.context and least_context is not None and least_context * 2 <= tip.context:
        return "followed", "compacted"
    if tip.model and session.model and session.model != tip.model:
        return "followed", "switched"
    if session.turn_ends - tip.turn_ends < FOLLOW_TURNS:
        return None
    return "ignored" if seen or not tip.delivery else "unseen", None


def has_ended(tip: Given, now: float) -> bool:
    """No client says that a session is over for good, so a long silence stands for it."""
    return now - tip.active_at >= OVER_AFTER_HOURS * 3600
