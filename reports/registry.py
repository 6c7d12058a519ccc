"""Every report, declared once. The command line takes its options and JSON from here."""

from dataclasses import dataclass
from typing import Any

from .options import CheckupOptions, DxOptions, NoOptions


@dataclass(frozen=True, slots=True)
class Report:
    command: str
    summary: str
    options: type[Any]
    # `reports.<module>.build(options, context)` and `reports.views.<module>.view(result)`.
    # Both load when called, so nothing here imports Polars or Rich.
    module: str
    tables: tuple[str, ...] = ()
    csv: bool = False  # whether the module has `table(result)`, a header and rows
    stored: bool = True  # False to read the transcripts, and leave the lake alone


ACTIVITY = ("turns", "steps", "instructions", "marks")
REPORTS = (
    Report(
        "checkup",
        "Show a week of agent work, its value and what to fix. Writes nothing.",
        CheckupOptions,
        "checkup",
        ACTIVITY,
        stored=False,
    ),
    Report("dx", "Grade what your sessions are like to work with.", DxOptions, "dx", ACTIVITY),
    Report("config show", "Print the settings in force, secrets masked.", NoOptions, "config"),
    Report("pipeline", "Print the stages and what each is made from.", NoOptions, "pipeline"),
    Report("version", "Print the version, commit and build date.", NoOptions, "version"),
)
