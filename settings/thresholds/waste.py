"""The classes of avoidable usage, and how a plan's window is sized."""

from typing import NamedTuple

SIZING_DAYS = 35
SIZING_READ_DAYS = SIZING_DAYS + 7  # a weekly window that ended at their start
LEAST_PEAK_PERCENT = 5
OVER_AFTER_HOURS = 24
# Kinds of rows in `decisions`.
REREAD, MODEL_ADVICE = "reread", "model_advice"


class WasteClass(NamedTuple):
    label: str
    guardrail: str | None
    advice: str  # what can be done without the guardrail
    command: str | None = None
    capability: str | None = None  # the guardrail, as a kind of decision


# A token goes to the first class that claims it.
CLASSES = {
    "redundant_rereads": WasteClass(
        "redundant re-reads",
        "read guard",
        "Say in CLAUDE.md or AGENTS.md that an unchanged file need not be read twice.",
        capability=REREAD,
    ),
    "cache_miss_rebuilds": WasteClass(
        "cache-miss rebuilds",
        None,
        "A cache expires in a pause, and a change of tools or instructions empties it. "
        "Compact a long session before a break, or start a new one after it.",
    ),
    "over_tiered_model": WasteClass(
        "over-tiered model",
        "model routing",
        "Switch to the advised model for such work.",
        capability=MODEL_ADVICE,
    ),
    "retry_loops": WasteClass(
        "retry loops, runaway growth",
        None,
        "Say what was wrong when you ask again, stop an agent that repeats a call, "
        "and have it read parts of large files and logs.",
        "tokenops dx",
    ),
    "oversized_context": WasteClass(
        "oversized context",
        "compact tip",
        "Compact sooner, or start a session for each task.",
        capability="compact_tip",
    ),
    "abandoned_sessions": WasteClass(
        "abandoned sessions",
        "session budget",
        "Commit what is worth keeping, and record the outcome of work that needed no commit.",
        "tokenops outcome record --help",
        "budget_tip",
    ),
}
