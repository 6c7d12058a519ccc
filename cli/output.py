"""Results for programs: nothing else goes to stdout."""

import sys
from types import ModuleType
from typing import Any


def print_json(result: Any) -> None:
    """A result whose JSON is one of its fields names that field in `json_field`."""
    import msgspec

    if field := getattr(result, "json_field", None):
        _warn(result)
        result = getattr(result, field)
    print_bytes(msgspec.json.format(msgspec.json.encode(result)) + b"\n")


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
