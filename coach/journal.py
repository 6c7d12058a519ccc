"""The recent tips of all sessions, which the quiet policy and the answers work on."""

from collections.abc import Generator
from contextlib import contextmanager

import msgspec

from ..guards import open_tip, state
from ..guards.calls import CLAUDE_CODE
from ..guards.interruptions import JOURNAL, KEPT_TIPS
from ..settings.epoch import DAY
from ..settings.state_files import converted
from .records import Journal

KEPT_SECONDS = 35 * DAY  # longer than any window


@contextmanager
def editing(now: float) -> Generator[Journal]:
    with state.Editing(*JOURNAL) as note:
        yield (journal := converted(note, Journal) or Journal())
        journal.tips = [tip for tip in journal.tips[-KEPT_TIPS:] if now - tip.at < KEPT_SECONDS]
        note.update(msgspec.to_builtins(journal))


def post_open_tip(journal: Journal, session: str) -> None:
    """Put the session's newest open tip on its status line, or take the last one off."""
    ours = (t for t in reversed(journal.tips) if (t.client, t.session) == (CLAUDE_CODE, session))
    if tip := next((tip for tip in ours if tip.delivery and tip.short and tip.is_open), None):
        open_tip.post(session, tip.id, tip.short, tip.until)
    else:
        open_tip.withdraw(session)
