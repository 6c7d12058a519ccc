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
    own: Callable[[], Path]  # the user's file, loaded in every directory
    names: tuple[str, ...]  # looked for in the working directory and each parent
    first_only: bool = True  # a later name is only a fallback
    within_repository: bool = False  # whether it stops at the repository's top
    imports: bool = False  # whether it follows `@path`
    rules: str | None = None  # a folder of files, each loaded unless it names the paths it is for


class Loaded(NamedTuple):
    size: int
    imports: list[Path]
    for_some_paths: bool


LOADS = {
    "claude-code": Loads(
        lambda: paths.claude_dir() / "CLAUDE.md",
        ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
        first_only=False,
        imports=True,
        rules=".claude/rules",
    ),
    "codex": Loads(
        lambda: paths.codex_dir() / "AGENTS.md",
        ("AGENTS.override.md", "AGENTS.md"),
        within_repository=True,
    ),
    "opencode": Loads(
        lambda: paths.opencode_config_dir() / "AGENTS.md", ("AGENTS.md", "CLAUDE.md")
    ),
    "gemini-cli": Loads(lambda: paths.gemini_dir() / "GEMINI.md", ("GEMINI.md",), imports=True),
    "pi": Loads(lambda: paths.pi_dir() / "AGENTS.md", ("AGENTS.md", "CLAUDE.md")),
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
    yield loads.own(), False
    for folder in folders:
        found = [folder / name for name in loads.names if os.path.isfile(folder / name)]
        yield from ((each, False) for each in (found[:1] if loads.first_only else found))
    if loads.rules:
        places = [loads.own().parent / "rules", *(each / loads.rules for each in folders)]
        for folder in filter(os.path.isdir, places):
            yield from ((each, True) for each in islice(folder.rglob("*.md"), MOST_FILES))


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
