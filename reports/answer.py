"""Run a report: read its tables, then build its result."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..settings.clock import Window
from .registry import Report

if TYPE_CHECKING:
    from ..pipelines.extract import OnProgress
    from ..pipelines.runner import Run
    from .spend.fleet_options import Reach


@dataclass(frozen=True, slots=True)
class Context:
    """What a report that reads tables is built from."""

    run: "Run"
    warnings: list[str]
    files: int  # how many transcripts there are, of any age
    demo: bool
    from_lake: bool = False
    fleet: "Reach | None" = None


def answer(
    report: Report, options: Any, *, demo: bool = False, on_progress: "OnProgress | None" = None
) -> Any:
    report = report.given(options)
    module = partial(import_module, f".{report.module}", __package__)
    if not report.tables:
        return module().build(options)
    tables, window = report.tables, options.window()
    if report.without_lake and not _has_lake(demo):
        tables += report.without_lake
    with opened(
        tables, window, stored=report.stored, demo=demo, on_progress=on_progress, meanwhile=module
    ) as context:
        return module().build(options, context)


@contextmanager
def opened(
    names: Sequence[str],
    window: Window,
    *,
    stored: bool = True,
    demo: bool = False,
    on_progress: "OnProgress | None" = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Generator[Context]:
    """The named tables over a window. Collect what you need before leaving."""
    from .warnings import describe_faults

    if from_lake := stored and _has_lake(demo):
        from ..pipelines.lake.answering import from_lake as source
    else:
        from ..pipelines.transcripts import from_transcripts as source
    with source(names, window, on_progress) as wait_for_tables:
        from ..pipelines.runner import Run  # Polars loads while the workers read

        meanwhile()
        tables = wait_for_tables()
        warnings = [*describe_faults(tables.faults), *tables.notes]
        run = Run(tables.frames, window, faults=tables.faults)
        yield Context(run, warnings, tables.files, demo, from_lake)


def _has_lake(demo: bool) -> bool:
    from ..settings.config import load_config

    return not demo and load_config().storage.enabled
