"""The segments of the status line that no report has."""

from functools import partial

from ..thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from .base import Term

term = partial(Term, area="statusline", where=("statusline",))

TERMS = (
    term(
        name="ctx",
        aliases=("compaction window",),
        short="How full the session's context is.",
        what="The last response's context, against the size at which Claude Code compacts.",
        how="That size is `CLAUDE_CODE_AUTO_COMPACT_WINDOW`, else `autoCompactWindow` in its "
        "settings, and at most the model's. With neither, the share is Claude Code's own.",
        read="It says `compacted` from a compaction until the next response.",
        grades=f"amber from {MEDIUM_PERCENT}% used, red from {HIGH_PERCENT}%.",
    ),
    term(
        name="cache",
        aliases=("cache hit", "cold", "prompt cache"),
        short="The session's prompt cache hit ratio, and when the cache expires.",
        what="How much of the input was read from the cache, at its lower price.",
        how="Claude Code sends both figures.",
        read="Once it is `cold`, the next prompt writes the whole context again.",
    ),
    term(
        name="session-value",
        aliases=("session cost",),
        short="Claude Code's own figure for what the session has cost.",
        what="The amount at the end of the line, in `money.currency`.",
        how="It is passed on as sent, so it can differ from the API value in `spend`.",
        read="`value` marks a session on a plan, where it is not what you pay.",
    ),
)
