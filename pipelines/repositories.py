"""Which repository a directory belongs to, from its files alone: git is never run."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ORIGIN_URL = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', re.MULTILINE)
OWNER_AND_NAME = re.compile(r"([^/:@]+/[^/:@]+?)(?:\.git)?/?$")


class Repository(NamedTuple):
    root: str | None = None  # the main working tree, for a linked worktree too
    remote: str | None = None  # origin as `owner/name`, without host or credentials


def repository_of(directory: str | None) -> Repository:
    if not directory or not os.path.isabs(directory):
        return Repository()
    # Dotfiles kept in git would otherwise make one project of everything under home.
    too_wide = {Path.home(), *Path.home().parents}
    for folder in (Path(directory), *Path(directory).parents):
        if folder in too_wide:
            break
        with suppress(OSError, ValueError):
            if (folder / ".git").exists():
                return _describe(folder)
    return Repository()


def _describe(top: Path) -> Repository:
    git_dir = top / ".git"
    if git_dir.is_file():
        git_dir = top / _text(git_dir).removeprefix("gitdir:").strip()
        if git_dir.parent.name == "worktrees":
            git_dir = Path(os.path.normpath(git_dir.parent.parent))
            top = git_dir.parent if git_dir.name.startswith(".") else git_dir
    url = ORIGIN_URL.search(_text(git_dir / "config"))
    name = OWNER_AND_NAME.search(url[1]) if url else None
    return Repository(os.path.realpath(top).encode(errors="replace").decode(), name and name[1])


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
