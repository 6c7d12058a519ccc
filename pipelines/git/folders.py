"""Where in which repository each folder is, now that some of them may be gone."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..repositories import LONGEST_PATH, repository_of
from .refs import git_folder, linked_worktrees


class Folder(NamedTuple):
    folder: str
    repository: str | None
    worktree: str | None = None
    inside: str | None = None  # its path in the worktree, with a closing slash, if that is sure
    gone: bool = False


def locate(at_ingest: Mapping[str, str | None], others: Iterable[str]) -> list[Folder]:
    """`at_ingest` has each folder's stored repository. `others` may have lost a worktree."""
    repository = cache(lambda top: repository_of(top).root)

    @cache
    def checkout(real: str) -> str | None:
        if os.path.exists(os.path.join(real, ".git")):
            return real if repository(real) else None
        return checkout(parent) if (parent := os.path.dirname(real)) != real else None

    @cache
    def listed() -> dict[str, str]:
        roots = {*others, *filter(None, at_ingest.values())}
        folders = ((root, folder) for root in roots if (folder := git_folder(root)))
        return {tree: root for root, folder in folders for tree in linked_worktrees(folder)}

    def one(folder: str, stored: str | None) -> Folder:
        if not os.path.isabs(folder) or "\0" in folder or len(folder) > LONGEST_PATH:
            return Folder(folder, stored, gone=True)
        real = os.path.realpath(folder)
        top = checkout(real)
        if os.path.isdir(real):
            if top and stored in (None, repository(top)):
                return Folder(folder, repository(top), top, _inside(real, top))
            return Folder(folder, stored)
        for tree, root in listed().items():
            if (real + os.sep).startswith(tree + os.sep):
                return Folder(folder, root, tree, _inside(real, tree), gone=True)
        return Folder(folder, stored or (top and repository(top)), gone=True)

    return [_text(one(folder, stored)) for folder, stored in at_ingest.items()]


def neighbours(gone: Iterable[str]) -> set[str]:
    """Repositories that removed worktrees may have been of: `shop` for `shop-fix/src`."""
    beside: set[str] = set()
    for path in filter(Path.is_absolute, map(Path, gone)):
        with suppress(OSError, ValueError, StopIteration):
            lost = next(each for each in (path, *path.parents) if each.parent.is_dir())
            ends = (mark.start() for mark in re.finditer(r"[-_.]", lost.name))
            beside.update(str(lost.parent / lost.name[:end]) for end in ends if end)
    return {root for each in beside if os.path.isdir(each) and (root := repository_of(each).root)}


def _inside(real: str, top: str) -> str:
    return f"{real[len(top) :]}/".replace(os.sep, "/").lstrip("/")


def _text(found: Folder) -> Folder:
    """Polars takes no bytes that are not UTF-8."""
    tree, inside = (each and each.encode(errors="replace").decode() for each in found[2:4])
    return found._replace(worktree=tree, inside=inside)
