"""`spend export`."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..reports.words import count, printable
from ..settings.errors import TokenOpsError, UsageError
from .output import print_bytes
from .report_commands import DemoOption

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
OutputOption = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE", help="Write to this file; - is stdout.")
]


def export(
    ctx: typer.Context,
    format_name: FormatOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    output: OutputOption = "-",
    demo: DemoOption = False,
) -> None:
    from ..pipelines.demo.home import demo_home
    from ..sinks import export as sink
    from .progress import progress_bar

    format_name = format_name or ("parquet" if output.lower().endswith(".parquet") else "focus")
    if format_name == "parquet" and output == "-" and sys.stdout.isatty():
        raise UsageError("Parquet is binary, and stdout is a terminal. Give -o FILE, or redirect.")
    demo = demo or ctx.obj["demo"]
    with demo_home(git=False) if demo else nullcontext(), progress_bar() as on_progress:
        made = sink.export(format_name, since, until, demo=demo, on_progress=on_progress)
    _write(output, made.data)
    notes = [f"warning: {warning}" for warning in made.warnings]
    if demo:
        notes.append("DEMO: made-up sessions, not your usage.")
    if output != "-" or not made.rows:
        span = f"{made.window.since:%Y-%m-%d %H:%M} to {made.window.until:%Y-%m-%d %H:%M} UTC"
        notes.append(f"Wrote {count(made.rows, 'row')} for {span}.")
    for note in notes:
        print(printable(note), file=sys.stderr)


def _write(output: str, data: bytes) -> None:
    from ..settings.files import write_file

    try:
        if output == "-":
            print_bytes(data)
        elif (path := Path(os.path.expanduser(output))).exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device must not be replaced
        else:
            write_file(path, data)
    except BrokenPipeError:
        raise  # the reader has seen enough, and Typer ends quietly
    except OSError as error:
        place = "stdout" if output == "-" else output
        raise TokenOpsError(f"Cannot write {place}: {error.strerror}. Give another -o.") from None
