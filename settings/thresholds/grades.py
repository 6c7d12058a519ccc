"""What each graded figure means, and where one grade ends and the next begins."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

GRADES = "ABCF"

REPEAT_LOOK_BACK = 50  # tool calls
CONTEXT_BAND_TOKENS = 200_000
LAST_BAND_TOKENS = 800_000
DRIFT_LINE_TOKENS = 600_000
DRIFT_RATIO = 1.25

# The fewest instructions that a row of each breakdown needs.
FEWEST_FOR_EFFORT = 30
FEWEST_FOR_PROVIDER = 20
FEWEST_FOR_BAND = 50


class Metric(NamedTuple):
    label: str
    meaning: str
    figure: str  # its key among the metrics in JSON
    unit: Literal["count", "seconds", "percent", "tokens"]
    bounds: tuple[float, float, float]  # the worst values that still earn A, B and C

    @property
    def higher_is_better(self) -> bool:
        return self.bounds[0] > self.bounds[-1]

    def grade(self, value: float | None) -> str | None:
        """None for what was not measured."""
        if value is None:
            return None
        missed = (value < each if self.higher_is_better else value > each for each in self.bounds)
        return GRADES[sum(missed)]


DX = {
    "turns": Metric(
        "Turns",
        "model responses per instruction, median",
        "median_turns_per_prompt",
        "count",
        (5, 12, 25),
    ),
    "duration": Metric(
        "Wall-clock",
        "from your prompt to its last turn, median",
        "median_seconds_per_prompt",
        "seconds",
        (120, 600, 1800),
    ),
    "rework": Metric(
        "Rework",
        "edits that go back to a file after another",
        "rework_rate_pct",
        "percent",
        (5, 15, 30),
    ),
    "interrupt": Metric(
        "Interrupts",
        "instructions that you stopped",
        "interrupt_rate_pct",
        "percent",
        (2, 8, 20),
    ),
    "escalation": Metric(
        "Escalation",
        "instructions that called a subagent",
        "escalation_rate_pct",
        "percent",
        (40, 70, 90),
    ),
    "first_try": Metric(
        "First try",
        "answered with no rework, interrupt or subagent",
        "first_try_rate_pct",
        "percent",
        (80, 60, 40),
    ),
    "context_growth": Metric(
        "Context growth",
        "tokens added from one turn to the next, median",
        "median_context_growth_tokens",
        "tokens",
        (10_000, 40_000, 100_000),
    ),
    "compaction": Metric(
        "Compactions",
        "times the context was summarised, per session",
        "compactions_per_session",
        "count",
        (0.5, 1.5, 3),
    ),
}
# The metrics with advice. Each one tends to cause those after it.
FIX_FIRST = ("rework", "interrupt", "context_growth", "turns", "first_try")


def worst(grades: Mapping[str, str | None]) -> tuple[str | None, str | None]:
    """The overall grade, and the first metric that has it. Nothing holds back an A."""
    overall = max(filter(None, grades.values()), key=GRADES.index, default=None)
    if overall in (None, "A"):
        return overall, None
    return overall, next(name for name, grade in grades.items() if grade == overall)
