"""The plan advice that `glance` shows. The replay is too slow for it, so `refresh` stores it."""

import polars as pl

from ..settings.clock import last_days
from ..transforms.measures import NO_FINDINGS
from .results import jobs_run, stored_or

DAYS = 30
STAGE = "cheaper_plans"


def known_advice(turns: pl.LazyFrame, readings: pl.LazyFrame) -> pl.LazyFrame:
    """Takes tables and not the stage, whose query takes too long even to build."""
    from .runner import Run

    if jobs_run():
        return stored_or(STAGE, NO_FINDINGS)
    run = Run({"turns": turns, "readings": readings}, last_days(DAYS))
    run.keep("window_readings", "replayed_demand", "replay_spans", "plan_options")
    return run[STAGE]
