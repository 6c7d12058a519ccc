"""Words that the coach's reports and its findings share."""

from typing import Any

from ...settings.thresholds.evidence import (
    FEWEST_CALLS,
    FINDING_DAYS,
    LABELS,
    RIGHT_PERCENT,
    SNOOZE_DAYS,
)
from ..words import count, dollars, tokens

Figures = dict[str, Any]
Said = tuple[str, str, str, str | None]
SHORT_ID_CHARS = len("decision:") + 8  # enough for `explain`
LATELY = f"in {FINDING_DAYS} days"
CALLS, RIGHT = f"at least {FEWEST_CALLS}", f"at least {RIGHT_PERCENT}%"
CRITERIA = {  # its label and its bar
    "calls": ("shadow calls", CALLS),
    "precision": ("shadow precision", RIGHT),
    "refusals": ("refusals that held", f"{RIGHT} once it refuses"),
    "tokens": ("tokens at stake", "above zero"),
    "outcomes": ("advice with an outcome", CALLS),
    "acted_on": ("acted on", RIGHT),
    "saving": ("realized saving", "above zero"),
    "harm": ("harm", "none found"),
}
UNKNOWN = {"saving": "not established", "harm": "not established", "refusals": "untested"}


def standing(criterion: str, value: float | None) -> str:
    if value is None:
        return UNKNOWN.get(criterion, "-")
    match criterion:
        case "precision" | "refusals" | "acted_on":
            return f"{int(value)}%"  # rounded down, so that 89.6 does not read as the bar
        case "saving":
            return f"{dollars(value)} a session"
        case "harm":
            return "found" if value else "none found"
        case _:
            return tokens(value)


def step_command(power: str, rung: str) -> str:
    return f"tokenops coach set {power} {rung}"


def _let_through(f: Figures) -> Said:
    return (
        f"The read guard let {count(f['rereads'], 'needless re-read')} through",
        f"about {tokens(f['tokens'])} tokens {LATELY}, of files that the context already held",
        "It only records them until you let it refuse.",
        step_command("waste", "autonomous"),
    )


def _refused(f: Figures) -> Said:
    again = f"; {f['retried']:,} asked for again and let through" if f["retried"] else ""
    return (
        f"The read guard refused {count(f['rereads'], 're-read')}",
        f"about {tokens(f['tokens'])} tokens kept out of contexts {LATELY}{again}",
        "See what the coach has saved.",
        "tokenops coach stats",
    )


def _over_budget(f: Figures) -> Said:
    return (
        f"{count(f['sessions'], 'session')} went past the session budget",
        f"{LATELY}; the furthest passed {f['percent']:,.0f}% of {dollars(f['budget_usd'])}",
        "Compact a long session, or start a new one for each task.",
        "tokenops coach stats",
    )


def _snoozed(f: Figures) -> Said:
    return (
        f"You often snooze the {LABELS[f['tip']]}",
        f"{f['snooze']:,} times in {SNOOZE_DAYS} days, {f['snoozed_percent']:.0f}% of your answers",
        "It comes when you do not want it. Answer `expected`, or have the coach say less.",
        "tokenops coach verbosity quiet",
    )


def _observing(f: Figures) -> Said:
    return (
        "The coach only observes",
        f"it recorded {count(f['tips'], 'tip')} {LATELY} without a word",
        "Let it speak.",
        "tokenops coach preset advise",
    )


def _waiting(f: Figures) -> Said:
    return (
        f"{count(f['tips'], 'tip is', 'tips are')} waiting on the status line",
        "put there in the last day so as not to interrupt you, and not yet answered",
        "Answer the newest.",
        "tokenops coach tip ack",
    )


def _quieted(f: Figures) -> Said:
    return (
        f"The coach stopped giving the {LABELS[f['tip']]}",
        f"it was ignored time after time; {f['tips']:,} went unsaid {LATELY}",
        "It comes back by itself as those grow old.",
        "tokenops coach",
    )


def _graduation(f: Figures) -> Said:
    met = (f"{CRITERIA[c['name']][0]}: {standing(c['name'], c['value'])}" for c in f["criteria"])
    name = LABELS[f["capability"]].capitalize()
    return (
        f"{name} is ready to {f['next_stage']}",
        "; ".join(met),
        "The step is yours to take.",
        step_command(f["power"], f["next_rung"]),
    )


COACH_WORDS = {
    "rereads-let-through": _let_through,
    "rereads-refused": _refused,
    "over-budget": _over_budget,
    "often-snoozed": _snoozed,
    "observing": _observing,
    "tips-waiting": _waiting,
    "quieted": _quieted,
    "graduation": _graduation,
}
