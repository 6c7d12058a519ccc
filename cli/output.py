"""What commands print. With --json or --csv, nothing but the result goes to stdout."""

import sys
from importlib import import_module
from typing import Any

import typer

from ..reports.done import Done
from ..reports.words import printable
from .options import Color


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        typer.echo(printable(line), err=err)


def warn(*warnings: str) -> None:
    say(*(f"warning: {warning}" for warning in warnings), err=True)


def tell(done: Done, as_json: bool) -> None:
    if as_json:
        messages = list(map(printable, done.messages))
        warnings = list(map(printable, done.warnings))
        print_json(done._asdict() | {"messages": messages, "warnings": warnings})
    else:
        say(*done.messages)
        warn(*done.warnings)


def present(
    ctx: typer.Context,
    result: Any,
    module: str,
    as_json: bool,
    color: Color | None = None,
    *,
    demo: bool = False,
) -> None:
    """Print a result as JSON or through its view, and leave with its exit code if it has one."""
    if as_json:
        print_json(result)
    else:
        from ..reports.views.terminal import show

        view = import_module(f"..reports.{module}_view", __package__).view
        show(result, view, color or ctx.obj["color"] or "auto", demo)
    _leave_with_code(result)


def _leave_with_code(result: Any) -> None:
    if code := getattr(result, "exit_code", 0):
        raise typer.Exit(code)


def print_json(result: Any) -> None:
    import msgspec

    from ..reports.payload import payload

    if hasattr(result, "json_field"):  # its JSON has no place for them
        warn(*getattr(result, "warnings", ()))
    print_bytes(msgspec.json.format(payload(result, quote=True)) + b"\n")


def print_csv(module: str, result: Any) -> None:
    from ..reports.spreadsheet import csv_bytes

    warn(*getattr(result, "warnings", ()))
    print_bytes(csv_bytes(*import_module(f"..reports.{module}", __package__).table(result)))
    _leave_with_code(result)


def print_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
