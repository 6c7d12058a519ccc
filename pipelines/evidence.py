"""What the coach's reports read, and what `refresh` stores of it: the holdout loads scipy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from ..settings.clock import last_days
from ..settings.config import load_config
from ..settings.sections.coach import Power, Rung, rungs
from ..settings.thresholds.evidence import EVIDENCE_DAYS
from ..transforms.measures import FINDINGS as FINDING
from .results import jobs_run, stored_or

if TYPE_CHECKING:
    from .runner import Run

SAVINGS, FINDINGS = "holdout_savings", "coach_findings"

NO_SAVINGS = pl.LazyFrame(
    schema={"kind": pl.String, "estimate": pl.Float64}
    | dict.fromkeys(("established", "harm"), pl.Boolean)
)


def coach_rungs() -> dict[Power, Rung]:
    config = load_config()
    return rungs(config.coach, config.coaching)


def weighed(run: "Run") -> "Run":
    """The run with its holdout worked out. Git is asked only about the sessions in it."""
    run.keep("settled_decisions", "tip_sessions")
    settled, sessions = run["settled_decisions"], run["tip_sessions"]
    theirs = {
        name: run[name].join(sessions, on="session_id", how="semi") for name in ("turns", "steps")
    }
    compared = run.varied(tip_sessions=sessions, turns=theirs["turns"], uncut=theirs)
    savings = compared[SAVINGS].collect().lazy()
    return run.varied(settled_decisions=settled, tip_sessions=sessions, holdout_savings=savings)


def holdout(run: "Run") -> pl.DataFrame:
    return weighed(run)[SAVINGS].collect()


def known_savings(run: "Run") -> pl.LazyFrame:
    """As the last refresh found them. With no lake, from the days that the run holds."""
    return stored_or(SAVINGS, NO_SAVINGS) if jobs_run() else holdout(run).lazy()


def store_findings(run: "Run") -> pl.DataFrame:
    """With the rungs that they hold for."""
    return _findings(run, known_savings(run)).with_columns(rungs=pl.lit(str(coach_rungs())))


def known_coaching(uncut: Mapping[str, pl.LazyFrame], coach_rungs: dict[str, str]) -> pl.LazyFrame:
    """With no lake they are worked out now, leaving out the holdout."""
    from .runner import Run

    if not jobs_run() and {"decisions", "events"} <= set(uncut):
        return _findings(Run(uncut, last_days(EVIDENCE_DAYS)), NO_SAVINGS).lazy()
    last = stored_or(FINDINGS, pl.LazyFrame(schema={**FINDING, "rungs": pl.String}))
    return last.filter(rungs=str(coach_rungs)).drop("rungs")


def _findings(run: "Run", savings: pl.LazyFrame) -> pl.DataFrame:
    run = run.varied(holdout_savings=savings)
    run.keep("settled_decisions")
    return run[FINDINGS].collect()
