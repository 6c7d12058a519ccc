"""Run a report: read its tables, then build its result."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .registry import Report

if TYPE_CHECKING:
    from ..pipelines.extract import OnProgress
    from ..pipelines.runner import Run


@dataclass(frozen=True, slots=True)
class Context:
    """What a report that reads tables is built from."""

    run: "Run"
    warnings: list[str]
    files: int  # how many transcripts there are, of any age
    demo: bool


def answer(
    report: Report, options: Any, *, demo: bool = False, on_progress: "OnProgress | None" = None
) -> Any:
    def build(*context: Context) -> Any:
        return import_module(f".{report.module}", __package__).build(options, *context)

    if not report.tables:
        return build()
    from ..pipelines.transcripts import from_transcripts
    from .warnings import describe_faults

    window = options.window()
    with from_transcripts(report.tables, window, on_progress) as wait_for_tables:
        from ..pipelines.runner import Run, stages  # Polars loads while the workers read

        stages()
        tables = wait_for_tables()
    return build(
        Context(Run(tables.frames, window), describe_faults(tables.faults), tables.files, demo)
    )
