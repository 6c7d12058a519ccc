"""What a repository's own files say, without running git: its worktrees, reflogs and changes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...settings.notes import digest

MADE_HERE = re.compile(
    r"^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d{1,11}) [-+]\d+\tcommit( \(amend\))?", re.M
)
IDENTITY_VARIABLES = ("GIT_AUTHOR_EMAIL", "EMAIL")


class Made(NamedTuple):
    """A commit that was made in this clone."""

    branch: str | None = None
    worktree: str | None = None
    amends: str | None = None


def text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes().decode(errors="replace")
    return ""


def git_folder(repository: str) -> Path | None:
    """None once it is gone. A submodule's `.git` is a link, and a bare repository has none."""
    top = Path(repository)
    if os.path.isdir(top / ".git"):
        return top / ".git"
    link = text(top / ".git").removeprefix("gitdir:").strip()
    return top / link if os.path.exists(top / link / "HEAD") else None


def linked_worktrees(folder: Path) -> dict[str, Path]:
    """Each one's path, and where git keeps its state. One deleted by hand is still listed."""
    links = ((text(each).strip(), each.parent) for each in folder.glob("worktrees/*/gitdir"))
    return {os.path.dirname(os.path.realpath(state / link)): state for link, state in links if link}


def fingerprint(repository: str, folder: Path) -> str:
    """Changes with any ref, or with who the user is. Git moves a ref by renaming a file."""
    home = os.path.expanduser("~")
    shared = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    own = ("HEAD", "logs/HEAD", "packed-refs", "reftable/tables.list", "shallow", "config")
    paths = [f"{folder}/{name}" for name in own]
    paths += [f"{repository}/.mailmap", f"{home}/.gitconfig", f"{shared}/git/config"]
    paths += [os.environ.get("GIT_CONFIG_GLOBAL", ""), *map(str, folder.glob("worktrees/*/HEAD"))]
    for kind in ("heads", "remotes"):
        paths += _files(f"{folder}/refs/{kind}")
    return digest(*map(_stamp, sorted(paths)), *map(os.environ.get, IDENTITY_VARIABLES))


def made_here(repository: str, folder: Path, since: int) -> dict[str, Made]:
    """By hash, from the reflogs, which also name what was amended or lost with its branch."""
    made: dict[str, Made] = {}
    heads = folder / "logs/refs/heads"
    logs = [(s / "logs/HEAD", None, tree) for tree, s in linked_worktrees(folder).items()]
    logs += [(folder / "logs/HEAD", None, repository)]
    logs += [(log, log.relative_to(heads).as_posix(), None) for log in map(Path, _files(heads))]
    for log, branch, worktree in logs:
        for old, new, at, amend in MADE_HERE.findall(text(log)):
            if int(at) >= since:
                known = made.get(new, Made())
                name = branch and branch.encode(errors="replace").decode()
                made[new] = Made(name, worktree or known.worktree, old if amend else None)
    return made


def _files(folder: str | Path) -> Iterator[str]:
    return (os.path.join(root, name) for root, _, names in os.walk(folder) for name in names)


def _stamp(path: str) -> tuple[str, int, int, int] | None:
    with suppress(OSError):
        found = os.stat(path)
        return path, found.st_ino, found.st_size, found.st_mtime_ns
    return None
