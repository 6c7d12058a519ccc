"""What `spend waste` reads, and the week's waste for `glance`, which `refresh` stores daily."""

from datetime import timedelta
from typing import TYPE_CHECKING

import polars as pl

from ..settings.clock import Window, last_days
from ..settings.thresholds.waste import SIZING_READ_DAYS
from ..transforms.measures import FINDINGS
from .evidence import known_savings
from .git.inputs import place_turns
from .results import stored_or

if TYPE_CHECKING:
    from .runner import Run

STAGE = "waste_findings"
WEEK = 7
DAYS = WEEK + SIZING_READ_DAYS
LEAD = timedelta(days=1)  # a prompt, and advice on it, come before their first turn


def judging(wide: "Run", period: Window) -> "Run":
    """The narrowed run, with all that several of the sums need worked out once."""
    run = narrowed(wide, period)
    place_turns(run)
    run.keep_only("episode_turns", "turn_id", "instruction_id")
    run.keep("agent_turns", "session_verdicts", "judged_turns", "wasted_turns")
    return run


def narrowed(wide: "Run", period: Window) -> "Run":
    """A run that judges the period's turns, and goes back only as far as their sessions do."""
    wide.keep("window_instances")
    sizes = wide["window_sizes"].collect().lazy()
    known = {"window_sizes": sizes, "holdout_savings": known_savings(wide)}
    return wide.varied(sessions_window(wide, period), period=period, **known)


def sessions_window(wide: "Run", period: Window) -> Window:
    active = wide.varied(period)["turns"].select("session_id")
    opened = pl.min_horizontal("time", "opened_at").min()
    first = wide["turns"].join(active, on="session_id", how="semi").select(opened).collect().item()
    since = max(wide.window.since, min(first or period.since, period.since) - LEAD)
    return Window(since, wide.window.until)


def weekly_findings(wide: "Run") -> pl.DataFrame:
    return judging(wide, last_days(WEEK))[STAGE].collect()


def known_waste() -> pl.LazyFrame:
    """No row until a refresh has stored one: judging sessions takes too long for a glance."""
    return stored_or(STAGE, pl.LazyFrame(schema=FINDINGS))
