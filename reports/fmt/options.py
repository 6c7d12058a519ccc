"""Options of the `fmt` reports."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...settings import paths
from ...settings.errors import UsageError


@dataclass(frozen=True, slots=True)
class LearnOptions:
    recover_dir: Annotated[str | None, "Read this recovery store."] = None
    limit: Annotated[int, "The most commands to list; 0 for all."] = 20

    def __post_init__(self) -> None:
        if self.limit < 0:
            raise UsageError("--limit cannot be negative. Give 0 for all.")

    def confine(self) -> None:
        if self.recover_dir and not _within(self.recover_dir, [paths.data_dir()]):
            raise UsageError("--recover-dir must be within TokenOps' own data folder.")


@dataclass(frozen=True, slots=True)
class AnalyzeOptions:
    root: Annotated[str | None, "Read the transcripts in this folder."] = None
    max_files: Annotated[int, "The most transcripts to read, newest first; 0 for all."] = 200

    def __post_init__(self) -> None:
        if self.max_files < 0:
            raise UsageError("--max-files cannot be negative. Give 0 for all.")

    def confine(self) -> None:
        """For a program. It learns nothing of other folders, not even whether they exist."""
        from ...pipelines.readers.registry import configured_agents

        roots = (root for agent in configured_agents() for root in agent.roots())
        if self.root and not _within(self.root, roots):
            raise UsageError("--root must be within a folder that transcripts are read from.")


def _within(path: str, folders: Iterable[Path]) -> bool:
    if "\0" in path:
        return False
    real = Path(os.path.realpath(os.path.expanduser(path)))
    return any(real.is_relative_to(os.path.realpath(each)) for each in folders)
