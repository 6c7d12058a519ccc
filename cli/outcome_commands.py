"""`outcome record`, `outcome detect` and `outcome check-json`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..settings.outcomes import Result
from .report_commands import JsonOption, present


def _option(flag: str, metavar: str, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text)


SESSION = _option("--session-id", "ID", "The session that did the work, or the start of its id.")
Execution = Annotated[str, typer.Argument(help="Your name for the piece of work.")]
Session = Annotated[str | None, SESSION]
Workflow = Annotated[str | None, _option("--workflow-id", "ID", "The workflow that did the work.")]
Decision = Annotated[str | None, _option("--decision-id", "ID", "The decision that this judges.")]


def record(
    ctx: typer.Context,
    execution_id: Execution,
    result: Annotated[Result, typer.Option("--result", help="How it went.", case_sensitive=False)],
    caveat: Annotated[str | None, _option("--caveat", "TEXT", "A note to keep with it.")] = None,
    attention_minutes: Annotated[
        float | None, _option("--attention-minutes", "N", "The time you yourself spent on it.")
    ] = None,
    session_id: Session = None,
    workflow_id: Workflow = None,
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports import outcome

    work = outcome.Work(execution_id, session_id, workflow_id, decision_id)
    recorded = outcome.record(work, result, "human", caveat, attention_minutes)
    present(ctx, recorded, "outcome", as_json)


def detect(
    ctx: typer.Context,
    execution_id: Execution,
    session_id: Annotated[str, SESSION],
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports import outcome

    work = outcome.Work(execution_id, session_id, decision_id=decision_id)
    present(ctx, outcome.detect(work), "outcome", as_json)


def check_json(
    ctx: typer.Context,
    execution_id: Execution,
    file: Annotated[str, _option("--file", "FILE", "A local JSON file.")],
    pointer: Annotated[str, _option("--pointer", "POINTER", "One value in it, such as /status.")],
    equals: Annotated[str, _option("--equals", "VALUE", "What that value is on success.")],
    session_id: Session = None,
    workflow_id: Workflow = None,
    decision_id: Decision = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports import outcome

    work = outcome.Work(execution_id, session_id, workflow_id, decision_id)
    present(ctx, outcome.check_json(work, Path(file), pointer, equals), "outcome", as_json)
