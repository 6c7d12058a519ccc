"""A session's open tip. The coach posts it, and the status line shows it and notes that it did."""

import os

from ..settings import notes
from . import ledger, state
from .payload import number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POSTED, SEEN = "open-tips", "seen-tips"


def post(session: str, tip_id: str, words: str, until: float) -> None:
    note = {"id": tip_id, "words": words, "until": until}
    if state.read(POSTED, session) != note:
        notes.write(state.path(POSTED, session), note, state.KEPT)


def withdraw(session: str) -> None:
    if os.path.exists(path := state.path(POSTED, session)):
        os.unlink(path)


def was_seen(tip_id: str) -> bool:
    return os.path.exists(state.path(SEEN, tip_id))


def shown(session: str, config: "dict[str, Any]", now: float) -> str | None:
    coach = config["coach"]
    silent = coach["powers"]["inform"] == coach["powers"]["context"] == "off"
    if silent or coach["verbosity"] == "quiet":
        return None
    note = state.read(POSTED, session)
    if not (tip_id := text(note, "id")) or (number(note, "until") or 0) <= now:
        return None
    if not was_seen(tip_id):
        try:
            notes.write(state.path(SEEN, tip_id), {}, state.KEPT)
            if config["storing"]:
                ledger.answer(tip_id, "seen")
        except OSError:
            pass  # a full disk costs the record, and not the line
    return text(note, "words")
