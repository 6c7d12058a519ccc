"""One workflow: its steps, how its context grew, its totals and its findings."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from ...settings.errors import UsageError
from ...settings.thresholds.workflows import PREPARED
from ..answer import Context
from ..findings import Finding, worded
from ..program_options import WorkflowOptions
from ..usage import Usage


@dataclass(frozen=True, slots=True)
class Step:
    time: datetime
    model: str | None
    subagent_id: str | None
    context_tokens: int
    context_growth_tokens: int | None  # over the same agent's last step
    output_tokens: int
    api_equivalent_usd: float | None


@dataclass(frozen=True, slots=True)
class Growth:
    first_tokens: int | None
    last_tokens: int | None
    peak_tokens: int | None


@dataclass(frozen=True, slots=True)
class Workflow:
    workflow_id: str
    total: Usage
    context: Growth  # the main agent's, or if it has no step here, the subagents'
    findings: list[Finding]
    steps: list[Step]
    warnings: list[str]


def build(options: WorkflowOptions, context: Context) -> Workflow:
    run, name = context.run, options.workflow_id
    turns = run["workflow_turns"].filter(workflow_id=name).collect()
    warnings = context.warnings
    if turns.is_empty():
        if run["events"].filter(kind=PREPARED, target=name).collect().is_empty():
            raise UsageError(f"No workflow has the id {name!r}. `spend --by workflow` lists them.")
        warnings = [*warnings, "No turn has been recorded under this workflow yet."]
    steps = run["steps"].filter(pl.col("turn_id").is_in(turns["turn_id"].implode()))
    run = run.varied(turns=turns.lazy(), steps=steps)
    return Workflow(
        name,
        run.rows("usage_total", Usage)[0],
        run.rows("context_growth", Growth)[0],
        worded(run["reread_findings"]),
        run.rows("context_steps", Step),
        warnings,
    )
