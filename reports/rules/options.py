"""Options of the `rules` reports."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ..work.options import CheckupOptions

NO_FOLDER = "--root names no folder. Leave it out for the working directory."


@dataclass(frozen=True, slots=True)
class ProjectOptions:
    root: Annotated[str | None, "The project's folder. Default: the working directory."] = None
    repo_id: Annotated[str | None, "A name for it, put before each path."] = None

    def folder(self) -> Path | None:
        """A home is no project. There, as in the daemon, `rules.root` stands in."""
        if self.root is None:
            return next(iter(_projects()), None)
        if not os.path.isdir(folder := _real(self.root)):
            raise UsageError(NO_FOLDER)
        return folder

    def confine(self) -> None:
        """For a program. It learns nothing of other folders, not even whether they exist."""
        if self.root is not None and not any(map(_real(self.root).is_relative_to, _projects())):
            raise UsageError(
                "--root must be within rules.root of the config, or the project that the server "
                "was started in."
            )


def _real(path: str) -> Path:
    if "\0" in path:
        raise UsageError(NO_FOLDER)
    return Path(os.path.realpath(os.path.expanduser(path)))


def _projects() -> list[Path]:
    from ...settings.config import load_config

    rules = load_config().rules
    named = [rules.root] if rules.enabled and rules.root else []
    folders = (Path(os.path.realpath(each)) for each in (Path.cwd(), *named))
    return [each for each in folders if not Path.home().resolve().is_relative_to(each)]


@dataclass(frozen=True, slots=True)
class AnalyzeOptions(ProjectOptions):
    provider: Annotated[str | None, "Count only this provider's turns, such as anthropic."] = None
    days: Annotated[int, "How many days of turns to price."] = 30

    def window(self) -> clock.Window:
        return CheckupOptions(self.days).window()


@dataclass(frozen=True, slots=True)
class CompressOptions(ProjectOptions):
    similarity: Annotated[float, "How alike two sections must be for one to go."] = 0.85
    quality_floor: Annotated[float, "The least share of a file that must be left."] = 0.6
    emit_body: Annotated[bool, "Also give each file's compressed text."] = False

    def __post_init__(self) -> None:
        if not 0 < self.similarity <= 1:
            raise UsageError(f"--similarity is {self.similarity}. Give a share above 0, up to 1.")
        if not 0 <= self.quality_floor <= 1:
            raise UsageError(f"--quality-floor is {self.quality_floor}. Give a share from 0 to 1.")


@dataclass(frozen=True, slots=True)
class InjectOptions(ProjectOptions):
    file: Annotated[list[str] | None, "A file that the work touches. Repeatable."] = None
    tool: Annotated[list[str] | None, "A tool that it uses. Repeatable."] = None
    keyword: Annotated[list[str] | None, "A word for what it is about. Repeatable."] = None
    workflow: Annotated[str | None, "Favour headings that name this workflow."] = None
    agent: Annotated[str | None, "Favour headings that name this agent."] = None
    token_budget: Annotated[int, "The most tokens to select; 0 for no limit."] = 0
    min_score: Annotated[float, "The least score of a section that is selected."] = 1.0
    include_global: Annotated[bool, "Offer the rules that always apply."] = True

    def __post_init__(self) -> None:
        if self.token_budget < 0:
            raise UsageError("--token-budget cannot be negative. Give 0 for no limit.")
        if not 0 <= self.min_score < float("inf"):
            raise UsageError(f"--min-score is {self.min_score}. Give a number from 0 up.")
