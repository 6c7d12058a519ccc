"""What reports on experiments read, and the routes that `refresh` tells the router to trust."""

from typing import TYPE_CHECKING, Any

import polars as pl

from ..settings import notes
from ..settings.thresholds.trials import trusted_routes_file

if TYPE_CHECKING:
    from .runner import Run

EVIDENCE = "route_evidence"


def paired_up(run: "Run") -> "Run":
    """The run with its pairs made. Only the turns that an experiment took are priced."""
    run.keep("experiments", "assignments")
    theirs = pl.col("execution_id").is_in(run["assignments"].collect()["execution_id"].implode())
    made = {name: run[name] for name in ("experiments", "assignments")}
    narrow = run.varied(turns=run["turns"].filter(theirs), **made)
    narrow.keep("trial_executions", "trial_pairs")
    return narrow


def note_trusted_routes(run: "Run") -> pl.DataFrame:
    """Of several trusted variants, the one that gained most. Trust lapses with its oldest pair."""
    evidence, routes = paired_up(run)[EVIDENCE].collect(), dict[str, dict[str, Any]]()
    for row in evidence.filter(level="trusted").sort("improvement_pct").iter_rows(named=True):
        route = {"model": row["variant_model"], "until": row["expires_at"].timestamp()}
        routes.setdefault(row["provider"], {})[row["baseline_model"]] = route
    notes.write(trusted_routes_file(), routes, keep=1)
    return evidence
