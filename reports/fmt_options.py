"""Options of the `fmt` reports."""

from dataclasses import dataclass
from typing import Annotated

from ..settings.errors import UsageError


@dataclass(frozen=True, slots=True)
class LearnOptions:
    recover_dir: Annotated[str | None, "Read this recovery store."] = None
    limit: Annotated[int, "The most commands to list; 0 for all."] = 20

    def __post_init__(self) -> None:
        if self.limit < 0:
            raise UsageError("--limit cannot be negative. Give 0 for all.")


@dataclass(frozen=True, slots=True)
class AnalyzeOptions:
    root: Annotated[str | None, "Read the transcripts in this folder."] = None
    max_files: Annotated[int, "The most transcripts to read, newest first; 0 for all."] = 200

    def __post_init__(self) -> None:
        if self.max_files < 0:
            raise UsageError("--max-files cannot be negative. Give 0 for all.")
