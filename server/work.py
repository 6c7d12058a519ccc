"""What runs inside the worker process."""

import dataclasses
import os
import pickle
import threading
import traceback
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

from ..pipelines.lake import refresh
from ..reports.answer import answer
from ..reports.registry import PROGRAM_REPORTS, REPORTS
from ..settings.errors import TokenOpsError, UsageError, described
from .worker import LENGTH_BYTES, framed


def report(command: str, options: dict[str, Any], quote: bool) -> bytes:
    from ..reports.payload import payload

    if not (entry := {each.command: each for each in (*REPORTS, *PROGRAM_REPORTS)}.get(command)):
        raise UsageError(f"There is no report named {command!r}.")
    if unknown := options.keys() - {field.name for field in dataclasses.fields(entry.options)}:
        raise UsageError(f"`{command}` has no option {min(unknown)!r}.")
    chosen = entry.options(**options)
    if hasattr(chosen, "confine"):  # its options name a folder, and a program may not pick any
        chosen.confine()
    return payload(answer(entry, chosen), quote=quote)


def warm() -> None:
    import_module("..pipelines.runner", __package__)


def fetch_prices() -> None:
    from ..pipelines.prices.refresh import SOURCES, refresh_rates

    refresh_rates(list(SOURCES), dry_run=False, actor="daemon")


def _reply(request: bytes) -> bytes:
    try:
        target, args, kwargs = pickle.loads(request)
        module, _, name = target.rpartition(".")
        function = getattr(import_module(f"..{module}", __package__), name)
        return framed((None, function(*args, **kwargs)))
    except TokenOpsError as error:
        return framed((type(error), str(error)))
    except OSError as error:
        return framed((TokenOpsError, described(error)))
    except BaseException as error:  # a Polars panic is no Exception
        traceback.print_exc()
        return framed((RuntimeError, f"{type(error).__name__}: {error}"))


def _listen(stream: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and this sees it even in the middle of a call."""
    while length := stream.read(LENGTH_BYTES):
        requests.put(stream.read(int.from_bytes(length)))
    os._exit(0)


def main() -> None:
    requests: SimpleQueue[bytes] = SimpleQueue()
    with open(os.dup(0), "rb") as incoming, open(os.dup(1), "wb") as outgoing:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # neither git nor a print may reach the pipes
        os.dup2(2, 1)
        # With a second thread running, the readers never fork either.
        threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
        refresh.leave_to_parent()
        while True:
            outgoing.write(_reply(requests.get()))
            outgoing.flush()


if __name__ == "__main__":
    main()
