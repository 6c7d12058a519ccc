"""Which repository a directory belongs to, from its files alone: git is never run."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .readers.blocks import text_of

ORIGIN = re.compile(r'^[ \t]*\[remote "origin"\]([^\[]*)', re.MULTILINE)
URL = re.compile(r'^[ \t]*url[ \t]*=[ \t]*"?([^\s"?#]+)', re.MULTILINE)
HOST = re.compile(r"\A(?:[\w+]+://(?:.*@)?[^/]*|[^/]*:)")
FOLDER = re.compile(r"file:|[^/]*:(?:/(?!/)|\\|\.|~/)", re.IGNORECASE)
LONGEST_PATH = 4096


class Repository(NamedTuple):
    root: str | None = None  # the main working tree, for a linked worktree too
    remote: str | None = None  # origin as `owner/name`, without host or credentials


def repository_of(directory: str | None) -> Repository:
    if not directory or not os.path.isabs(directory):
        return Repository()
    if len(directory) > LONGEST_PATH or "\0" in directory:
        return Repository()
    # Dotfiles kept in git would otherwise make one project of everything under home.
    home, start = Path(os.path.realpath(Path.home())), Path(os.path.realpath(directory))
    too_wide = {home, *home.parents}
    for folder in (start, *start.parents):
        if folder in too_wide:
            break
        if os.path.exists(folder / ".git"):
            return _describe(folder)
    return Repository()


def _describe(top: Path) -> Repository:
    git_dir = top / ".git"
    if (link := text_of(git_dir)) and "\0" not in link:
        git_dir = Path(os.path.realpath(top / link.removeprefix("gitdir:").strip()))
        if git_dir.parent.name == "worktrees":
            git_dir = git_dir.parent.parent
            top = git_dir.parent if git_dir.name.startswith(".") else git_dir
    return Repository(str(top).encode(errors="replace").decode(), _remote(git_dir))


def _remote(git_dir: Path) -> str | None:
    origin = ORIGIN.search(text_of(git_dir / "config"))
    if not origin or not (url := URL.search(origin[1])):
        return None
    path = HOST.sub("", url[1]).strip("/").removesuffix(".git")
    name = "/".join(path.split("/")[-2:])
    # A folder still tells its clones apart from others, but is marked: no upload can carry it so.
    is_folder = FOLDER.match(url[1]) or not HOST.match(url[1])
    return f".../{name}" if name and is_folder else name or None
