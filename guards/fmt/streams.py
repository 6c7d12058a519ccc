"""Writing to our own stdout and stderr, with no buffer that a kill could lose."""

import os
import select


def send(data: bytes) -> None:
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(1, left) :]
        except BlockingIOError:  # Node leaves its pipes non-blocking
            select.select([], [1], [])


def say(text: str) -> None:
    try:
        os.write(2, f"tokenops fmt: {text}\n".encode(errors="replace"))
    except OSError:
        return  # stderr is closed or full, which must not fail the command


def detach() -> bool:
    """True in a new process that has our stdout and is nobody's child. It must end in `_exit`."""
    if child := os.fork():
        os.waitpid(child, 0)
        return False
    try:
        os.setsid()
        if not os.fork():
            return True
    except OSError:
        pass
    os._exit(0)
