"""Model advice in the coach's journal, so that it is limited, and answered, as a tip is."""

from ..settings import epoch, snapshot
from . import state
from .calls import Call
from .interruptions import JOURNAL, KEPT_TIPS, SAID, Interruptions, tips_in
from .ledger import MODEL_ADVICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LATER = "later"


def take_the_floor(call: Call, config: "dict[str, Any]", id: str, advised: str) -> str | None:
    """None if the advice may be said, and is now counted. Else why not: `LATER` if it can wait."""
    now = epoch.seconds()
    with state.Editing(*JOURNAL) as journal:
        lately = Interruptions(journal, config["coach"], (call.client, call.session), now)
        full = lately.day_is_full(snapshot.midnight(config, now))
        reasons = {
            "answered": lately.answered(MODEL_ADVICE),
            "ignored": lately.quieted(MODEL_ADVICE),
            "session_cap": lately.session_is_full(),
            LATER: full or lately.snoozed(MODEL_ADVICE) or lately.too_soon(),
        }
        if why := next((why for why, holds in reasons.items() if holds), None):
            return why
        given = {"id": id, "kind": MODEL_ADVICE, "key": id, "about": f"to use {advised}"}
        given |= {"short": "", "client": call.client, "session": call.session, "delivery": SAID}
        journal["tips"] = [*lately.tips, given | {"at": now}][-KEPT_TIPS:]
    return None


def settle(id: str, outcome: str) -> None:
    with state.Editing(*JOURNAL) as journal:
        for tip in tips_in(journal):
            if tip.get("id") == id:
                tip["outcome"] = outcome
