"""`spend export`."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..reports.words import count
from ..settings.errors import TokenOpsError, UsageError
from .options import DemoOption, LakesOption, SchedulerOption
from .output import print_bytes, say, warn
from .report_commands import home_for

FormatOption = Annotated[
    Literal["focus", "parquet"] | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="focus is FOCUS 1.2 CSV, a row for each day and model; parquet has a row for each "
        "turn. Default: focus, unless FILE ends in .parquet.",
    ),
]
SinceOption = Annotated[
    str | None,
    typer.Option(help="The start, such as 2026-03-01 or 7d. Days are UTC. Default: the 1st."),
]
UntilOption = Annotated[
    str | None, typer.Option(help="The end. A date is a UTC day, and is included. Default: now.")
]
AllMachinesOption = Annotated[
    bool,
    typer.Option(
        "--all-machines", help="With `lake sync`, cover every machine, not just this one."
    ),
]
OutputOption = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE", help="Write to this file; - is stdout.")
]


def export(
    ctx: typer.Context,
    format_name: FormatOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    output: OutputOption = "-",
    all_machines: AllMachinesOption = False,
    lakes: LakesOption = None,
    scheduler: SchedulerOption = None,
    demo: DemoOption = False,
) -> None:
    from ..reports.spend.fleet_options import fleet_of
    from ..sinks import export as sink
    from .progress import progress_bar

    format_name = format_name or ("parquet" if output.lower().endswith(".parquet") else "focus")
    if format_name == "parquet" and output == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is binary, and stdout is a terminal. Give -o FILE, or redirect.")
    demo = demo or ctx.obj["demo"]
    if not (fleet := fleet_of(lakes, scheduler, demo=demo)):
        with home_for(demo, git=False), progress_bar() as on_progress:
            made = sink.export(
                format_name, since, until, all_machines, demo=demo, on_progress=on_progress
            )
    elif format_name == "focus":
        with progress_bar("Reading lakes") as on_progress:
            made = sink.export_fleet(fleet, since, until, on_progress)
    else:
        raise UsageError("The lakes hold their turns as Parquet already. Give --format focus.")
    _write(output, made.pieces)
    warn(*made.warnings)
    notes: list[str] = []
    if made.fleet:
        notes.append(f"{made.fleet.sentence()} No plan's fee is included.")
    if demo:
        notes.append("DEMO: made-up sessions, not your usage.")
    if output != "-" or not made.rows:
        span = f"{made.window.since:%Y-%m-%d %H:%M} to {made.window.until:%Y-%m-%d %H:%M} UTC"
        notes.append(f"Wrote {count(made.rows, 'row')} for {span}.")
    say(*notes, err=True)
    if made.fleet:
        raise typer.Exit(made.fleet.exit_code)


def _write(output: str, pieces: Iterable[bytes]) -> None:
    from ..settings.files import replacing

    try:
        if output == "-":
            for piece in pieces:
                print_bytes(piece)
            return
        path = Path(os.path.expanduser(output))
        special = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
        with path.open("wb") if special else replacing(path) as stream:
            stream.writelines(pieces)
    except BrokenPipeError:
        raise  # the reader has seen enough, and Typer ends quietly
    except OSError as error:
        place = "stdout" if output == "-" else output
        raise TokenOpsError(f"Cannot write {place}: {error.strerror}. Give another -o.") from None
