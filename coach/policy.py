"""Whether a tip is said, posted, held or put off, and what came of it. All pure."""

from typing import NamedTuple

from msgspec import to_builtins

from ..guards.calls import CLAUDE_CODE, CURSOR
from ..guards.interruptions import SAID, Interruptions
from ..settings import notes
from ..settings.thresholds.tips import FOLLOW_TURNS
from ..settings.thresholds.waste import OVER_AFTER_HOURS
from .records import BUDGET, COMPACT, QUOTA, STATUS_LINE, Given, Journal, Rules, Session, Tip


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
    plain = to_builtins(journal), to_builtins(rules)
    lately = Interruptions(*plain, (session.client, session.id), now)
    if why := _silenced(tip, session, lately, rules):
        return Ruling(None, why)
    if lately.snoozed(tip.kind) and tip.kind != QUOTA:
        return None
    posted = STATUS_LINE if session.client == CLAUDE_CODE else None
    if tip.repeat and any(t["kind"] == tip.kind and t.get("urgent") for t in lately.ours):
        return Ruling(posted, "repeat")
    if lately.session_is_full():
        return Ruling(None, "session_cap")
    capped = lately.day_is_full(midnight)
    if lately.too_soon() or (capped and not posted):
        return None
    eligible = rules.holdout > 0 and tip.kind in (BUDGET, COMPACT) and not tip.urgent
    if eligible and is_held(session.id, rules.holdout):
        return Ruling(None, "held", eligible)
    return Ruling(posted, "daily_cap", eligible) if capped else Ruling(SAID, None, eligible)


def _silenced(tip: Tip, session: Session, lately: Interruptions, rules: Rules) -> str | None:
    reasons = {
        "observing": rules.powers["context" if tip.kind == COMPACT else "inform"] == "off",
        "no_channel": session.client == CURSOR or session.mute,
        "answered": lately.answered(tip.kind),
        "quiet": rules.verbosity == "quiet" and not tip.urgent,
        "ignored": not tip.urgent and lately.quieted(tip.kind),
    }
    return next((why for why, holds in reasons.items() if holds), None)


def is_held(session_id: str, percent: int) -> bool:
    """As good as random, and the same for a session every time."""
    return int(notes.digest("holdout", session_id), 16) % 100 < percent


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
