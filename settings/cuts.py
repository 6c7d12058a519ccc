"""The ways to cut spend. The option, the stage and the view all read this table."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

HISTORY_DAYS = 28  # the closed days that a forecast is fitted on


class Cut(NamedTuple):
    column: str  # of `tagged_turns`
    missing: str = "(not recorded)"  # what people see for a null key
    details: tuple[str, ...] = ()  # what a row says of itself besides its key and figures
    period: Callable[[date], str] | None = None  # the key of a local day, in a cut by time
    tag: bool = False
    opaque: bool = False  # keys are long ids, of which people need only the start
    private: bool = False  # keys can be paths, or say what the work was


def _tag(name: str) -> Cut:
    return Cut(name, "(untagged)", ("sessions",), tag=True)


CUTS = {
    "model": Cut("model"),
    "provider": Cut("provider"),
    "harness": Cut("harness"),
    "day": Cut("time", period=date.isoformat),
    "week": Cut("time", period=lambda day: (day - timedelta(day.weekday())).isoformat()),
    "month": Cut("time", period=lambda day: day.isoformat()[:7]),
    "session": Cut("session_id", details=("harness", "repo", "opened_at", "title"), opaque=True),
    "subagent": Cut("subagent_id", "(main agent)", ("harness", "session_id"), opaque=True),
    "workflow": Cut("workflow_id"),
    "repo": Cut("repo", "(no directory)", private=True),
    "branch": Cut("branch", private=True),
    "account": Cut("account", details=("harness",)),
    "machine": Cut("machine"),
    "project": _tag("project"),
    "client": _tag("client"),
    "cost_center": _tag("cost_center"),
}
BY_COMMIT = "commit"  # no column of a turn, so it has a report of its own
KEYS = (*CUTS, BY_COMMIT)
PERIODS = tuple(name for name, cut in CUTS.items() if cut.period)
