"""The standing instructions that each agent sends with every turn."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..settings import paths

SCHEMA = {"harness": pl.String, "directory": pl.String, "path": pl.String, "bytes": pl.Int64}


class Loads(NamedTuple):
    own: Callable[[], Path]  # the user's file, loaded in every directory
    names: tuple[str, ...]  # looked for in the working directory and each parent
    first_only: bool  # a later name is only a fallback


LOADS = {
    "claude-code": Loads(
        lambda: paths.claude_dir() / "CLAUDE.md",
        ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
        first_only=False,
    ),
    "codex": Loads(
        lambda: paths.codex_dir() / "AGENTS.md",
        ("AGENTS.override.md", "AGENTS.md"),
        first_only=True,
    ),
    "opencode": Loads(
        lambda: paths.opencode_config_dir() / "AGENTS.md",
        ("AGENTS.md", "CLAUDE.md"),
        first_only=True,
    ),
    "gemini-cli": Loads(lambda: paths.gemini_dir() / "GEMINI.md", ("GEMINI.md",), first_only=True),
    "pi": Loads(lambda: paths.pi_dir() / "AGENTS.md", ("AGENTS.md", "CLAUDE.md"), first_only=True),
}


def instruction_files(turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per harness, directory worked in, and file loaded there, at its size today."""
    places = turns.select("harness", "directory").unique().collect()
    rows = [
        (harness, directory, path, size)
        for harness, directory in places.iter_rows()
        if harness in LOADS
        for path, size in _loaded(LOADS[harness], directory).items()
    ]
    return pl.LazyFrame(rows, SCHEMA, orient="row")


def _loaded(loads: Loads, directory: str | None) -> dict[str, int]:
    folders = (
        [Path(directory), *Path(directory).parents]
        if os.path.isabs(directory or "") and directory
        else []
    )
    files = [loads.own()]
    for folder in folders:
        found = [folder / name for name in loads.names if os.path.isfile(folder / name)]
        files += found[:1] if loads.first_only else found
    sizes: dict[str, int] = {}
    for file in filter(os.path.isfile, files):
        with suppress(OSError):  # CLAUDE.md is often a link to AGENTS.md: one file, loaded once
            sizes[paths.tilde(os.path.realpath(file))] = file.stat().st_size
    return sizes
