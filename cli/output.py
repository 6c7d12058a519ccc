"""Results for programs: nothing else goes to stdout."""

import sys
from types import ModuleType
from typing import Any


def print_json(result: Any) -> None:
    import msgspec

    from ..reports.payload import payload

    if hasattr(result, "json_field"):  # its JSON has no place for them
        _warn(result)
    print_bytes(msgspec.json.format(payload(result, quote=True)) + b"\n")


def print_csv(report: ModuleType, result: Any) -> None:
    from ..reports.spreadsheet import csv_bytes

    _warn(result)
    print_bytes(csv_bytes(*report.table(result)))


def print_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _warn(result: Any) -> None:
    from ..reports.words import printable

    for warning in getattr(result, "warnings", ()):
        print(f"warning: {printable(warning)}", file=sys.stderr)
