"""The standing instructions that each agent sends with every turn."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..settings import paths
from ..transforms.rules.markdown import parse
from .rule_files import MARKDOWN, MOST_FILES, MOST_HOPS, imported, text_of

SCHEMA = {"harness": pl.String, "directory": pl.String, "path": pl.String, "bytes": pl.Int64}


class Loads(NamedTuple):
    own: Callable[[], tuple[Path, ...]]  # the first that exists is loaded in every directory
    # Looked for in the working directory and each parent. A later group is only a fallback.
    names: tuple[tuple[str, ...], ...]
    by_folder: bool = False  # whether each folder falls back alone, or only if none has a file
    within_repository: bool = False  # whether it stops at the repository's top
    imports: bool = False  # whether it follows `@path`
    rules: str | None = None  # a folder of files, each loaded unless it names the paths it is for


class Loaded(NamedTuple):
    size: int
    imports: list[Path]
    for_some_paths: bool


LOADS = {
    "claude-code": Loads(
        lambda: (paths.claude_dir() / "CLAUDE.md",),
        (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md", ".claude/AGENTS.md")),
        imports=True,
        rules=".claude/rules",
    ),
    "codex": Loads(
        lambda: (paths.codex_dir() / "AGENTS.override.md", paths.codex_dir() / "AGENTS.md"),
        (("AGENTS.override.md",), ("AGENTS.md",)),
        by_folder=True,
        within_repository=True,
    ),
    "opencode": Loads(
        lambda: (paths.opencode_config_dir() / "AGENTS.md", Path.home() / ".claude/CLAUDE.md"),
        (("AGENTS.md",), ("CLAUDE.md",)),
        within_repository=True,
    ),
    "gemini-cli": Loads(
        lambda: (paths.gemini_dir() / "GEMINI.md",), (("GEMINI.md",),), imports=True
    ),
    "pi": Loads(
        lambda: (paths.pi_dir() / "AGENTS.md",), (("AGENTS.md",), ("CLAUDE.md",)), by_folder=True
    ),
}


def instruction_files(turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per harness, directory worked in, and file loaded there, at its size today."""
    places, read = turns.select("harness", "directory").unique().collect(), cache(_read)
    rows = [
        (harness, directory, paths.tilde(path), size)
        for harness, directory in places.iter_rows()
        if harness in LOADS
        for path, size in _loaded(LOADS[harness], directory, read).items()
    ]
    return pl.LazyFrame(rows, SCHEMA, orient="row")


def _loaded(
    loads: Loads, directory: str | None, read: Callable[[str], Loaded | None]
) -> dict[str, int]:
    sizes: dict[str, int] = {}
    waiting = deque((file, 0, is_rule) for file, is_rule in _found(loads, directory))
    while waiting and len(sizes) < MOST_FILES:
        file, hops, is_rule = waiting.popleft()
        real = os.path.realpath(file)  # CLAUDE.md is often a link to AGENTS.md: loaded once
        if real in sizes or not (found := read(real)) or (is_rule and found.for_some_paths):
            continue
        sizes[real] = found.size
        if loads.imports and hops < MOST_HOPS:
            waiting += ((each, hops + 1, False) for each in found.imports)
    return sizes


def _found(loads: Loads, directory: str | None) -> Iterator[tuple[Path, bool]]:
    """Each file that the agent looks at, and whether it is in a folder of rules."""
    here = Path(directory or "")
    folders = [here, *here.parents] if here.is_absolute() else []
    if loads.within_repository:
        top = next((n for n, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
        folders = folders[: top + 1]
    own = loads.own()
    yield from ((each, False) for each in islice(filter(os.path.isfile, own), 1))
    for searched in ([each] for each in folders) if loads.by_folder else [folders]:
        groups = (_present(searched, names, own) for names in loads.names)
        yield from ((each, False) for each in next(filter(None, groups), ()))
    if loads.rules:
        places = [own[0].parent / "rules", *(each / loads.rules for each in folders)]
        for folder in filter(os.path.isdir, places):
            yield from ((each, True) for each in islice(folder.rglob("*.md"), MOST_FILES))


def _present(folders: list[Path], names: tuple[str, ...], own: tuple[Path, ...]) -> list[Path]:
    """The user's own file is no project's, though the home is a parent."""
    files = (folder / name for folder in folders for name in names)
    return [each for each in files if each not in own and os.path.isfile(each)]


def _read(path: str) -> Loaded | None:
    if not os.path.isfile(path):
        return None
    try:
        if not path.endswith(MARKDOWN) or (text := text_of(path)) is None:
            return Loaded(os.path.getsize(path), [], False)
    except OSError:
        return None
    if "@" not in text and not text.startswith("---"):  # most need no parser
        return Loaded(len(text.encode()), [], False)
    document = parse(text)
    return Loaded(len(text.encode()), imported(Path(path), document), bool(document.globs))
