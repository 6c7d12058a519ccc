"""The KPIs, the units of work, and how a period is set against the weeks before it."""

from datetime import timedelta

from ..clock import Window
from .grades import Metric

BASELINE_DAYS = 28
LONGEST_WAIT = timedelta(hours=1)  # a later turn is no answer to that prompt
# A smaller move is "unchanged".
LEAST_POINTS = 1
LEAST_SECONDS = 1
LEAST_CHANGE_PERCENT = 5  # of a time or a cost

SAVED = "teu"  # not in the overall grade, which turning a saver on must never lower
KPIS = {
    "fvt": Metric(
        "First-value time",
        "from a first prompt to its first turn",
        "fvt",
        "seconds",
        (60, 300, 900),
    ),
    "teu": Metric(
        "Token efficiency", "input tokens that optimizations saved", "teu", "percent", (20, 10, 5)
    ),
    "sac": Metric(
        "Spend attribution", "turns that name a session or agent", "sac", "percent", (90, 70, 50)
    ),
    "chr": Metric(
        "Cache hit ratio", "input tokens read from the cache", "chr", "percent", (90, 70, 50)
    ),
    "cgr": Metric(
        "Confirmation rate", "prompts that only say yes or go on", "cgr", "percent", (10, 20, 30)
    ),
    "rgr": Metric(
        "Regenerate rate", "prompts that ask for another try", "rgr", "percent", (5, 10, 20)
    ),
    "tcs": Metric(
        "Tool success", "tool calls that ended with no error", "tcs", "percent", (95, 85, 70)
    ),
    "dar": Metric(
        "Destructive actions", "tool calls that delete or force", "dar", "percent", (0.5, 2, 5)
    ),
}
UNITS = {
    "commit": "commit",
    "merged_pr": "merged PR",
    "outcome": "recorded outcome",
    "achieved_outcome": "achieved outcome",
}


def baseline_of(period: Window) -> Window:
    return Window(period.since - timedelta(BASELINE_DAYS), period.since)
