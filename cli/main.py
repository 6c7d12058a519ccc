"""The entry point. It imports nothing until it knows what was asked."""

import gc
import io
import os
import sys

FOR_PEOPLE = {"install", "uninstall", "--help", "-h"}  # after `statusline`; all else is a redraw
HOOKS = {
    "read-guard": "guards.read_guard",
    "route-guard": "guards.route_guard",
    "boundary-guard": "guards.boundaries.hook",
    "coach-hook": "coach.hook",
}


def _fmt_arguments(words: list[str]) -> tuple[list[str], list[str]] | None:
    """The flags and the command of `[--config FILE] fmt [flags] -- COMMAND`."""
    config = words[1] if words[:1] == ["--config"] and words[1:] else None
    words = words[2:] if config else words
    if words[:1] != ["fmt"] or "--" not in words or not words[1].startswith("-"):
        return None
    flags = words[1 : words.index("--")]
    if config:
        os.environ["TOKENOPS_CONFIG"] = os.path.abspath(os.path.expanduser(config))
    return None if {"--help", "-h"} & {*flags} else (flags, words[len(flags) + 2 :])


def main() -> None:
    gc.set_threshold(200_000)  # a report makes 110,000 objects and no garbage; a pass takes 25 ms
    if sys.argv[1:2] == ["statusline"] and not (FOR_PEOPLE & {*sys.argv[2:3]} or os.isatty(0)):
        from . import hot

        hot.statusline(sys.argv[2:])
    if module := HOOKS.get("".join(sys.argv[1:2])):
        from . import hot

        hot.hook(module, sys.argv[2:])
    if wrapping := _fmt_arguments(sys.argv[1:]):
        from . import hot

        hot.fmt(*wrapping)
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
