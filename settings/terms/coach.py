"""The mode, and what the coach's tips are measured against."""

from ..thresholds.tips import (
    BUDGET_DAYS,
    DEFAULT_BUDGET_USD,
    FEWEST_SESSIONS,
    LEAST_BUDGET_USD,
    MOST_BUDGET_USD,
    MOST_MOVE_PERCENT,
)
from .base import Term

TERMS = (
    Term(
        name="mode",
        aliases=(
            *("subsystem", "configured", "effective", "setting", "coaching", "smart routing"),
            *("read guard", "compaction", "routing approval"),
        ),
        area="coach",
        short="What TokenOps may do without being asked.",
        what="`passive` or `active`, which is about the daemon, and for each part that works "
        "through a hook, the rung that you set and the one that applies.",
        how="The effective rung is lower when no client runs the hook, or none can do that much.",
        read="Where the two differ, the line under the table gives the reason.",
        where=("mode",),
    ),
    Term(
        name="tip-budget",
        aliases=("p90 session", "p95 session"),
        area="coach",
        short="The API value of one session at which the coach says it has gone on long enough.",
        what="Tips come at 50, 75 and 100% of it.",
        how=f"The p90 of your sessions in {BUDGET_DAYS} days, from ${LEAST_BUDGET_USD} to "
        f"${MOST_BUDGET_USD}. It moves once a week, by {MOST_MOVE_PERCENT}% at most. With fewer "
        f"than {FEWEST_SESSIONS} sessions it is ${DEFAULT_BUDGET_USD}.",
        read="It stops nothing. `tokenops hooks install --coach --budget N` sets your own.",
        where=("coach stats",),
    ),
)
