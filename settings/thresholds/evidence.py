"""How the coach is judged: what it can do, the bar for doing more, and the days that count."""

from datetime import timedelta
from typing import NamedTuple

from ..sections.coach import Power
from ..sections.command_fmt import FMT
from .waste import MODEL_ADVICE, REREAD

BUDGET_TIP, COMPACT_TIP, QUOTA_TIP = "budget_tip", "compact_tip", "quota_tip"
TIPS = (BUDGET_TIP, COMPACT_TIP, QUOTA_TIP, "limit_tip")
ANY_TIP = "any"  # a session is held from every kind at once, so the kinds' savings overlap
LABELS = {
    BUDGET_TIP: "budget tip",
    COMPACT_TIP: "compact tip",
    QUOTA_TIP: "quota tip",
    "limit_tip": "limit tip",
    MODEL_ADVICE: "model advice",
    REREAD: "read guard",
    FMT: "fmt",
    ANY_TIP: "any tip",
}

EVIDENCE_DAYS = 90
FINDING_DAYS = 7
SNOOZE_DAYS, FEWEST_SNOOZES = 30, 3
WAITING = timedelta(days=1)

FEWEST_CALLS = 50
RIGHT_PERCENT = 90
HARM_POINTS = 10  # fewer sessions with a commit


class Capability(NamedTuple):
    power: Power
    acts_as: str | None  # the rung at which it acts; None if it can only speak


CAPABILITIES = {
    REREAD: Capability("waste", "autonomous"),
    BUDGET_TIP: Capability("inform", None),
    COMPACT_TIP: Capability("context", "autonomous"),
    MODEL_ADVICE: Capability("models", "ask"),
}
