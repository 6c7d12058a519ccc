"""Commands that an agent runs all the time. They load no Typer, and they always exit 0."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def statusline(arguments: list[str]) -> "NoReturn":
    """Options from another version are passed over."""
    try:
        from ..guards.statusline import output

        wrapped = arguments[arguments.index("--wrap") + 1] if "--wrap" in arguments[:-1] else None
        sys.stdout.buffer.write(output(sys.stdin.buffer.read(), wrapped, _compile_snapshot))
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # whatever was raised; it also saves the interpreter's clean-up


def _compile_snapshot() -> "dict[str, Any]":
    from ..pipelines.snapshot import write_snapshot

    return write_snapshot()
