"""`spend export`: a window of spend as one file's bytes."""

import io
from typing import TYPE_CHECKING, NamedTuple

from ..reports.answer import opened
from ..settings.clock import Window
from ..settings.periods import window_of

if TYPE_CHECKING:
    from ..pipelines.extract import OnProgress
    from ..pipelines.runner import Run


class Export(NamedTuple):
    data: bytes
    rows: int
    window: Window
    warnings: list[str]


def export(
    format_name: str,
    since: str | None,
    until: str | None,
    *,
    demo: bool = False,
    on_progress: "OnProgress | None" = None,
) -> Export:
    window = window_of(since, until, "UTC", default="month")
    with opened(("turns", "readings"), window, demo=demo, on_progress=on_progress) as context:
        made = FORMATS[format_name](context.run)
    return made._replace(warnings=context.warnings + made.warnings)


def _focus(run: "Run") -> Export:
    from .focus import caveat, focus_csv  # Polars must not load before the readers fork

    charges = run["charges"].collect()
    note = caveat(charges)
    return Export(focus_csv(charges), len(charges), run.window, [note] if note else [])


def _parquet(run: "Run") -> Export:
    turns = run["tagged_turns"].sort("time", "turn_id").collect()
    turns.write_parquet(file := io.BytesIO())
    return Export(file.getvalue(), len(turns), run.window, [])


FORMATS = {"focus": _focus, "parquet": _parquet}
