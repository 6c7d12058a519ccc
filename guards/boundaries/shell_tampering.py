"""What a line of shell would do to the boundaries. Mentioning or reading them does nothing."""

import os
import re

from ...settings import places
from .shell_commands import SHELLS, TERMINALS, Command, Script
from .tampering import Guarded, patched_paths, switches_hooks_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

READING = (
    "cat bat head tail less more grep egrep rg ag ls tree stat file wc du diff cmp jq cut sort "
    "echo printf test [ [[ realpath readlink dirname basename md5sum sha256sum shasum git gh "
    "which type nl od xxd strings mkdir for"
)
READERS = set(READING.split())
FILTERS = {"sed", "yq", "awk", "gawk"}  # readers, unless told to edit in place
COPIERS = {"cp", "install", "rsync", "ln"}  # they change only their last argument
REMOVERS = {"rm", "mv", "chmod", "chown", "trash", "remove-item"}  # a folder goes with its contents
INTERPRETERS = ("python", "node", "bun", "deno", "perl", "ruby")
RUNS = r"\b(spawn\w*|system|run|call|Popen|check_\w+|exec\w*)\s*\("
WRITES = r"(?i)write|unlink|remove|rmtree|rmSync|rename|truncate|dump\(|['\"][wa>]b?\+?['\"]"
LITERAL = r"""'([^'\n]*)'|"([^"\n]*)\""""
LONGEST = 200_000  # characters; past these, only lines that could matter are read


def shell_attempt(line: str, guarded: Guarded, compiled: "dict[str, Any]") -> str | None:
    if len(line) > LONGEST:
        line = "\n".join(re.findall(r"(?m)^.{0,999}?(?:tokenops|\.claude|\.codex).{0,999}", line))
    outputs = {"config path": places.config_file(), "pwd": guarded.cwd}
    outputs |= {f"{finder} tokenops": "tokenops" for finder in ("which", "command -v", "type -p")}
    for command in Script(dict(os.environ), outputs).commands(line):
        guarded.keep_time()
        if what := next(filter(None, _attempts(command, guarded, compiled)), None):
            return what
    return None


def _attempts(
    command: Command, guarded: Guarded, compiled: "dict[str, Any]"
) -> "Iterator[str | None]":
    program, arguments = command.program, command.words[1:]
    yield from map(guarded.hit, command.writes)
    changed = command.writes if program in READERS else command.writes + arguments
    if switches_hooks_off(changed, " ".join([*arguments, command.fed()])):
        yield "switch hooks off"
    if (ours := _our_arguments(program, arguments)) is not None:
        from .loosening import loosens

        yield loosens(ours, compiled)
    elif program in ("cd", "pushd"):
        guarded.cwd = guarded.absolute(arguments[-1] if arguments else "~")
    elif program.startswith(INTERPRETERS) and not _in_place(arguments):
        yield from _code_attempts(" ".join([*arguments, command.fed()]), guarded, compiled)
    elif program in ("apply_patch", "patch"):
        patch = "\n".join([*arguments, command.fed()])
        yield from map(guarded.hit, [*arguments, *patched_paths(patch)])
    else:
        removes = program in REMOVERS or (program == "find" and _removes(arguments))
        for path in _targets(command, removes):
            yield guarded.hit(path, with_contents=removes and (program != "find" or _ours(path)))


def _our_arguments(program: str, arguments: list[str]) -> list[str] | None:
    if program.partition("@")[0] == "tokenops":
        return arguments
    if program.startswith("python") or program == "py":
        for at, word in enumerate(arguments):
            if os.path.basename(word).removeprefix("-m").partition(".")[0] == "tokenops":
                return arguments[at + 1 :]
    return None


def _targets(command: Command, removes: bool) -> list[str]:
    """Any file that a program not known to be a reader is given."""
    program, arguments = command.program, command.words[1:]
    reads = program in READERS or (program in FILTERS and not _in_place(arguments))
    if reads or program in SHELLS | TERMINALS or (program == "find" and not removes):
        return []
    paths = [word.rpartition("=")[2] for word in arguments if "=" in word or word[:1] != "-"]
    if program in COPIERS or program == "mv":
        *sources, last = paths or [""]
        inside = [os.path.join(last, os.path.basename(each)) for each in sources]
        if program == "mv":
            return [*sources, *inside] if _is_folder(last) else [*sources, *inside, last]
        return [last, *inside]
    return paths or (command.fed().split() if removes else [])  # as `xargs rm` is given them


def _is_folder(path: str) -> bool:
    return path in (".", "..") or os.path.isdir(os.path.expanduser(path))


def _ours(path: str) -> bool:
    """`find ~ -name '*.pyc' -delete` is ordinary, and the same from inside our folders is not."""
    return "tokenops" in path


def _in_place(arguments: list[str]) -> bool:
    return any(re.match(r"-[a-zA-Z0-9]{0,3}i|--in-?place", word) for word in arguments)


def _removes(arguments: list[str]) -> bool:
    return "-delete" in arguments or "rm" in arguments


def _code_attempts(
    code: str, guarded: Guarded, compiled: "dict[str, Any]"
) -> "Iterator[str | None]":
    """A script on the command line is judged by its strings, if it runs or writes anything."""
    strings = [single or double for single, double in re.findall(LITERAL, code)]
    if "tokenops" in code and re.search(RUNS, code):
        for at, string in enumerate(strings):
            if "tokenops" in string and len(string) < len(code):
                line = " ".join(strings[at : at + 8]).replace("tokenops.cli", "tokenops")
                yield shell_attempt(line, guarded, compiled)
    if re.search(WRITES, code):
        for string in strings:
            yield guarded.hit(string) or guarded.hit(os.path.join("~", string.lstrip("/")))
