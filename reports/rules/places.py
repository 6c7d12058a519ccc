"""What the `rules` reports share: the project, and how a place in it is named."""

from dataclasses import dataclass

from ...pipelines.rule_files import Project, read_project
from ...settings.paths import tilde
from ...transforms.rules.files import Placed, RuleFile
from ..private import Private
from .options import ProjectOptions


@dataclass(frozen=True, slots=True)
class Place:
    source_id: Private[str]
    anchor: Private[str]  # its headings, joined with `/`
    line: int
    text: Private[str | None] = None


@dataclass(frozen=True, slots=True)
class Scan:
    root: Private[str | None]  # None outside any project
    files_read: int
    warnings: list[str]


def project_of(options: ProjectOptions) -> Project:
    return read_project(root) if (root := options.folder()) else Project(None)


def scan_of(project: Project) -> tuple[str | None, int, list[str]]:
    return project.root and tilde(project.root), len(project.files), project.warnings


def source_id(file: RuleFile, options: ProjectOptions) -> str:
    return f"{options.repo_id}:{file.path}" if options.repo_id else file.path


def place_of(placed: Placed, options: ProjectOptions, with_text: bool = False) -> Place:
    file, section = placed
    text = section.text if with_text else None
    return Place(source_id(file, options), section.anchor, section.start + 1, text)
