"""The limits on how often the user is interrupted. Tips and model advice count against the same.

They are worked out from the coach's journal, a note whose `tips` are `Given` records as plain JSON.
"""

from ..settings.epoch import DAY
from ..settings.thresholds.tips import IGNORES_DAYS, IGNORES_IN_A_ROW
from .payload import field, moment, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

JOURNAL = ("coach", "journal")
KEPT_TIPS = 600
SAID = "said"


def tips_in(journal: "dict[str, Any]") -> "list[dict[str, Any]]":
    tips = journal.get("tips")
    return [tip for tip in tips if moment(tip, "at")] if isinstance(tips, list) else []


class Interruptions:
    """What one session has been told, and all of them lately. `rules` is the snapshot's `coach`."""

    def __init__(
        self, journal: "dict[str, Any]", rules: "dict[str, Any]", whose: tuple[str, str], now: float
    ) -> None:
        self.journal, self.rules, self.now, self.tips = journal, rules, now, tips_in(journal)
        self.ours = [tip for tip in self.tips if (tip.get("client"), tip.get("session")) == whose]
        self.said = [tip["at"] for tip in self.ours if tip.get("delivery") == SAID]

    def answered(self, kind: str) -> bool:
        answers = {text(tip, "answer") for tip in self.ours if tip.get("kind") == kind}
        return bool(answers & {"ack", "expected"})

    def quieted(self, kind: str) -> bool:
        """Whether the latest of a kind were all ignored. It wears off as they age."""
        outcomes = [
            tip["outcome"]
            for tip in self.tips
            if tip.get("kind") == kind and tip.get("delivery") and not tip.get("answer")
            if field(tip, "outcome") in ("followed", "ignored")
            if self.now - tip["at"] < IGNORES_DAYS * DAY
        ]
        return outcomes[-IGNORES_IN_A_ROW:] == ["ignored"] * IGNORES_IN_A_ROW

    def snoozed(self, kind: str) -> bool:
        return (moment(self.journal, "snoozed", kind) or 0) > self.now

    def session_is_full(self) -> bool:
        return 0 < self.rules["max_per_session"] <= len(self.said)

    def too_soon(self) -> bool:
        return bool(self.said) and self.now - self.said[-1] < self.rules["min_interval"]

    def day_is_full(self, midnight: float) -> bool:
        today = sum(tip.get("delivery") == SAID and tip["at"] >= midnight for tip in self.tips)
        return 0 <= self.rules["max_per_day"] <= today
