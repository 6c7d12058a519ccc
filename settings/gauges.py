"""The gauges that are pushed and scraped. Quick to import, as the daemon's front does."""

from dataclasses import dataclass
from typing import NamedTuple


class Gauge(NamedTuple):
    unit: str  # in UCUM, where braces hold a mere remark
    description: str


GAUGES = {
    f"tokenops.{name}": Gauge(*rest)
    for name, *rest in (
        ("plan.window.utilization", "%", "The share of a plan's window that is used."),
        ("plan.window.pace", "%", "The share used, less the share of the window gone by."),
        ("plan.window.runs_out_in", "s", "The time until the window runs out at this pace."),
        ("plan.spend.utilization", "%", "The share of a spend limit that is used."),
        ("plan.balance", "", "Credit left, in the attribute `unit`."),
        ("plan.spent", "", "Spend that a vendor reports, in the attribute `unit`."),
        ("usage.tokens", "{token}", "Tokens of all four kinds."),
        ("usage.api_equivalent", "USD", "What the priced turns would cost at API rates."),
        ("usage.cost", "USD", "Money billed by the token."),
        ("usage.unpriced_share", "%", "The share of turns whose model has no price."),
        ("sessions.dx", "", "What the last 7 days' sessions were like to work with."),
        ("sessions.grade", "", "A is 4, B is 3, C is 2 and F is 0."),
        ("coach.findings", "{finding}", "Findings that need attention now."),
        ("commits.cost", "USD", "The API value of the work on a commit, over 7 days."),
        ("commits.count", "{commit}", "Commits with agent work in the last 7 days."),
        ("commits.attributed_share", "%", "The share of 7 days' work that is on a commit."),
    )
}


@dataclass(frozen=True, slots=True)
class Point:
    name: str
    unit: str
    attributes: dict[str, str]
    value: float


@dataclass(frozen=True, slots=True)
class Record:
    """One row of the lake, as a log record."""

    id: str
    name: str
    time_ms: int
    attributes: dict[str, str | int | float]


def point(name: str, value: float | None, **attributes: str | None) -> list[Point]:
    """No point for what is unknown."""
    name, known = f"tokenops.{name}", {key: text for key, text in attributes.items() if text}
    return [] if value is None else [Point(name, GAUGES[name].unit, known, value)]
