"""The entry point. It imports nothing until it knows what was asked."""

import gc
import io
import sys


def main() -> None:
    gc.set_threshold(100_000)  # start-up makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal may lack ● or →
    from .app import run

    run()
