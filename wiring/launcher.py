"""The command by which other programs start TokenOps: absolute, quoted, and stable if it can be."""

import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path

from ..settings.paths import tilde

SCRIPT = "tokenops.exe" if sys.platform == "win32" else "tokenops"
AS_MODULE = ["-P", "-m", "tokenops.cli"]
# A folder named for a version, or a cache such as `uvx` runs from.
FLEETING = re.compile(r"/(v?[0-9]+\.[0-9]+[^/]*|tokenops-v?[0-9][^/]*|\.?[Cc]aches?)/")


def launcher() -> list[str]:
    """A link such as ~/.local/bin/tokenops is best: an upgrade moves what it points to."""
    called, script = Path(os.path.abspath(sys.argv[0])), Path(sysconfig.get_path("scripts"), SCRIPT)
    if called.name == SCRIPT and called.is_file():
        script = called
    if not script.is_file():
        return [Path(sys.executable).as_posix(), *AS_MODULE]
    folders = [script.parent, *map(Path, os.get_exec_path()), Path.home() / ".local/bin"]
    routes = [
        route
        for route in (folder / SCRIPT for folder in folders if folder.is_absolute())
        if os.path.isfile(route) and route.samefile(script)
    ]
    best = min(routes, key=lambda route: (is_fleeting(route.as_posix()), route == route.resolve()))
    return [best.as_posix()]


def is_fleeting(program: str) -> bool:
    return bool(FLEETING.search(program))


def command(*arguments: str) -> str:
    """For a POSIX shell, which Claude Code also uses on Windows."""
    return shlex.join([*launcher(), *arguments])


def our_arguments(command: str) -> list[str] | None:
    """The arguments, if the command is one plain call of any copy of TokenOps."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        program, *rest = words
    except ValueError:
        return None
    if rest != shlex.split(command)[1:] or {"|", "||", "&&", ";", "&"} & set(rest):
        return None
    if rest[: len(AS_MODULE)] == AS_MODULE:
        return rest[len(AS_MODULE) :]
    return rest if Path(program).name in ("tokenops", "tokenops.exe") else None


def cautions(fix: str = "Install again") -> list[str]:
    """For whoever has just written the command into another program's settings."""
    program = launcher()[0]
    return [f"An upgrade may remove {tilde(program)}. {fix} after one."] * is_fleeting(program)
