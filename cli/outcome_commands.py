"""`outcome record`, `outcome detect` and `outcome check-json`."""

from pathlib import Path
from typing import Annotated

import typer

from ..settings.outcomes import Result
from .options import JsonOption, option
from .output import present

SESSION = option("--session-id", "The session that did the work, or the start of its id.", "ID")
Execution = Annotated[str, typer.Argument(help="Your name for the piece of work.")]
Session = Annotated[str | None, SESSION]
Workflow = Annotated[str | None, option("--workflow-id", "The workflow that did the work.", "ID")]
Decision = Annotated[str | None, option("--decision-id", "The decision that this judges.", "ID")]


def record(
    ctx: typer.Context,
    execution_id: Execution,
    result: Annotated[Result, typer.Option("--result", help="How it went.", case_sensitive=False)],
    caveat: Annotated[str | None, option("--caveat", "A note to keep with it.", "TEXT")] = None,
    attention_minutes: Annotated[
        float | None, option("--attention-minutes", "The time you yourself spent on it.", "N")
    ] = None,
    session_id: Session = None,
    workflow_id: Workflow = None,
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.work import outcome

    work = outcome.Work(execution_id, session_id, workflow_id, decision_id)
    recorded = outcome.record(work, result, "human", caveat, attention_minutes)
    present(ctx, recorded, "work.outcome", as_json)


def detect(
    ctx: typer.Context,
    execution_id: Execution,
    session_id: Annotated[str, SESSION],
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.work import outcome

    work = outcome.Work(execution_id, session_id, decision_id=decision_id)
    present(ctx, outcome.detect(work), "work.outcome", as_json)


def check_json(
    ctx: typer.Context,
    execution_id: Execution,
    file: Annotated[str, option("--file", "A local JSON file.", "FILE")],
    pointer: Annotated[str, option("--pointer", "One value in it, such as /status.", "POINTER")],
    equals: Annotated[str, option("--equals", "What that value is on success.", "VALUE")],
    session_id: Session = None,
    workflow_id: Workflow = None,
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.work import outcome

    work = outcome.Work(execution_id, session_id, workflow_id, decision_id)
    present(ctx, outcome.check_json(work, Path(file), pointer, equals), "work.outcome", as_json)
