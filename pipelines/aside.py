"""Do one thing on another core, where a fork makes that nearly free."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def can_fork() -> bool:
    """Forking is safe only on Linux, and before any library has started threads."""
    return sys.platform == "linux" and "polars" not in sys.modules and threading.active_count() == 1


def aside(work: Callable[[], T], meanwhile: Callable[[], object]) -> T:
    """The result of `work`, which must change nothing: if its process fails, it is done here."""
    if not can_fork():
        return work()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reader)
            with open(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader, "rb") as pipe:
        meanwhile()
        result = pipe.read()
    return work() if os.waitpid(child, 0)[1] else pickle.loads(result)
