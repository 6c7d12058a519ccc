"""What to do about a weak metric. Apart from the report, which is slow for a glance to load."""

from ..words import tokens

ADVICE = {
    "rework": (
        "The agent keeps going back to files it has edited",
        "{value:g}% of edits return to a file after another was edited.",
        "Have it list the files and the change to each before it edits any.",
    ),
    "interrupt": (
        "You often have to stop the agent",
        "You interrupted {value:g}% of instructions.",
        "Say what is out of scope up front, and approve a plan for larger changes.",
    ),
    "context_growth": (
        "Context fills quickly",
        "A typical turn adds {tokens} tokens.",
        "Point to the functions or lines that matter, and keep test and build output short.",
    ),
    "turns": (
        "Instructions take many turns",
        "A typical instruction takes {value:g} turns.",
        "Ask for one change at a time, and name its files and the test that proves it.",
    ),
    "first_try": (
        "Few instructions go through cleanly",
        "{value:g}% are answered with no rework, interrupt or subagent.",
        "Put the goal, the limits and what counts as done in the first prompt.",
    ),
}


def advice_on(metric: str, value: float) -> tuple[str, str, str]:
    """A title, the evidence and an action."""
    title, evidence, action = ADVICE[metric]
    return title, evidence.format(value=value, tokens=tokens(value)), action
