"""The entry point. It imports nothing until it knows what was asked."""

import gc
import io
import os
import sys

FOR_PEOPLE = {"install", "uninstall", "--help", "-h"}  # after `statusline`; all else is a redraw
HOOKS = {
    "read-guard": "guards.read_guard",
    "route-guard": "guards.route_guard",
    "boundary-guard": "guards.boundary_guard",
    "coach-hook": "coach.hook",
}


def main() -> None:
    gc.set_threshold(100_000)  # start-up makes many objects and no garbage
    if sys.argv[1:2] == ["statusline"] and not (FOR_PEOPLE & {*sys.argv[2:3]} or os.isatty(0)):
        from . import hot

        hot.statusline(sys.argv[2:])
    if module := HOOKS.get("".join(sys.argv[1:2])):
        from . import hot

        hot.hook(module, sys.argv[2:])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal may lack ● or →
    from .app import run

    try:
        run()
    except SystemExit as done:
        if "polars" not in sys.modules or not isinstance(done.code, int):
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(done.code)  # all is written, and taking Polars apart costs 30 ms
