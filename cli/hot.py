"""Commands that an agent runs all the time. They load no Typer, and all but `fmt` exit 0."""

import os
import sys
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MOST_INPUT_BYTES = 16 << 20


def statusline(arguments: list[str]) -> "NoReturn":
    """Options from another version are passed over."""
    try:
        from ..guards.statusline import output

        wrapped = arguments[arguments.index("--wrap") + 1] if "--wrap" in arguments[:-1] else None
        sys.stdout.buffer.write(output(_given(), wrapped, _compile_snapshot))
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # whatever was raised; it also saves the interpreter's clean-up


def hook(module: str, arguments: list[str]) -> "NoReturn":
    """Run the module's `respond`. Its options are `--name value` pairs, as text, by bare name."""
    try:
        from ..guards import calls, clients

        pairs = pairwise(arguments)
        options = {name[2:]: value for name, value in pairs if name.startswith("--")}
        client = options.get("client", calls.CLAUDE_CODE)
        if call := clients.read_call(client, b"" if os.isatty(0) else _given()):
            verdict = None
            try:
                config = _snapshot()
                if module == "coach.hook":
                    _load_msgspec()
                respond = __import__(module, globals(), None, ["respond"], 2).respond
                verdict = respond(call, config, options)
            finally:
                sys.stdout.buffer.write(clients.render(call, verdict))
                sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # to a client, 2 means "refuse the call"


def fmt(flags: list[str], command: list[str]) -> "NoReturn":
    from ..guards.fmt.runner import run

    run(flags, command, _snapshot)


def _given() -> bytes:
    """Nothing if it is too large. The rest is still taken, so that the client's write succeeds."""
    given = sys.stdin.buffer.read(MOST_INPUT_BYTES + 1)
    if len(given) <= MOST_INPUT_BYTES:
        return given
    while sys.stdin.buffer.read(1 << 20):
        pass
    return b""


def _snapshot() -> "dict[str, Any]":
    from ..settings import epoch, snapshot

    return snapshot.current(epoch.seconds()) or _compile_snapshot()


def _load_msgspec() -> None:
    """Without `typing_extensions`, which it uses only if it is there, and which takes 10 ms."""
    if "typing_extensions" not in sys.modules:
        hidden: Any = None
        sys.modules["typing_extensions"] = hidden
        try:
            __import__("msgspec")
        finally:
            del sys.modules["typing_extensions"]


def _compile_snapshot() -> "dict[str, Any]":
    from ..pipelines.snapshot import write_snapshot

    return write_snapshot()
