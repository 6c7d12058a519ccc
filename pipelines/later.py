"""Work too slow for a report. Each full refresh does what is stale, and stores the results."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from ..guards.fmt import recovery
from ..settings import clock
from ..settings.config import config_path, keep_parsed
from ..settings.sections.boundaries import FIGURE_DAYS
from ..settings.thresholds.evidence import EVIDENCE_DAYS
from ..settings.thresholds.tips import BUDGET_DAYS
from ..settings.thresholds.trials import TRIAL_DAYS
from . import budgets, coach_figures, evidence, offers, trials, waste
from .boundary_figures import write_figures
from .git.inputs import place_turns
from .lake.cursors import is_today
from .lake.layout import Lake
from .lake.others import with_others
from .lake.partitions import months_in, scan
from .plan_changes import follow
from .readers.rows import TABLES
from .results import LOCK, current_fit, current_value_trend, path_of, store, stored
from .snapshot import renew_snapshot

if TYPE_CHECKING:
    from .runner import Run


class Job(NamedTuple):
    """By default a job stores the stage of its name. One that returns no frame runs every time."""

    name: str
    days: int  # of history
    work: "Callable[[Run], pl.DataFrame | None] | None" = None
    lasts: timedelta = timedelta(hours=1)  # at most: midnight or a config change ends it sooner


# In order: a job sees what those before it changed.
JOBS: list[Job] = [
    Job("plans", 3650, follow),
    Job("boundary_figures", FIGURE_DAYS, write_figures),
    Job(budgets.TRENDS, 30, budgets.fit_trends),
    Job(budgets.ALERTS, 64, budgets.record_alerts, lasts=timedelta()),
    Job("coach_limits", 35, coach_figures.note_limits),
    Job("session_budget", BUDGET_DAYS, coach_figures.derive_budget),
    Job("cheaper_plans", 30),
    Job("session_findings", 7, lasts=timedelta(hours=3)),
    Job("spend_bands", 35, lambda run: current_fit(run, "spend_histories", "spend_bands")),
    Job("value_trend", 30, current_value_trend),
    Job(evidence.SAVINGS, EVIDENCE_DAYS, evidence.holdout, lasts=timedelta(days=1)),
    Job(evidence.FINDINGS, EVIDENCE_DAYS, evidence.store_findings, lasts=timedelta()),
    Job(waste.STAGE, waste.DAYS, waste.weekly_findings, lasts=timedelta(days=1)),
    Job(trials.EVIDENCE, TRIAL_DAYS, trials.note_trusted_routes),
    Job("commits", 35, place_turns),
    Job("recent_models", offers.RECENT_DAYS, offers.note_recent_models),
    Job("recovery_store", 0, lambda _: recovery.expire()),
    Job("guard_snapshot", 0, lambda _: renew_snapshot()),
    Job("parsed_config", 0, lambda _: keep_parsed()),
]


def run_jobs(lake: Lake) -> list[str]:
    """Returns a warning for each job that failed. Its last result stays."""
    warnings: list[str] = []
    with lake.lock(LOCK):
        for job in filter(_stale, JOBS):
            try:
                _run(job, lake)
            except (Exception, pl.exceptions.PanicException) as error:
                cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
                warnings.append(f"Could not update {job.name.replace('_', ' ')}: {cause}.")
    return warnings


def _stale(job: Job) -> bool:
    if not (last := stored(job.name)):
        return True
    recent = timedelta() <= clock.now() - last.time < job.lasts and is_today(last.time)
    with suppress(OSError):
        return not recent or os.path.getmtime(config_path()) > os.path.getmtime(path_of(job.name))
    return not recent


def _run(job: Job, lake: Lake) -> None:
    from .runner import Run

    window = clock.last_days(job.days)
    with ExitStack() as handles:
        own = {name: scan(lake, name, months_in(lake, name, window), handles) for name in TABLES}
        tables = {name: with_others(lake, name, own[name], window, handles) for name in TABLES}
        run = Run(tables, window)
        result = job.work(run) if job.work else run[job.name].collect()
    if result is not None:
        store(job.name, result)
