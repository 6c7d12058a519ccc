"""An instruction file once it is read, and where it applies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .markdown import Document, Section

Scope = Literal["global", "repo", "file-glob", "tool"]


class Reach(NamedTuple):
    scope: Scope = "repo"
    folder: str = ""  # below the root
    globs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RuleFile:
    path: str  # from the root, with forward slashes
    real_path: str
    text: str  # with LF line ends, whatever was saved
    document: Document
    reach: Reach
    imported_by: str | None

    @property
    def audience(self) -> tuple[object, ...]:
        """Equal for files that apply to the same work. One that loads on request stands alone."""
        scope, folder, globs = self.reach
        alone = (scope == "file-glob" and not globs) or self.path.endswith(".override.md")
        return (self.path,) if alone else (folder, globs)


class Placed(NamedTuple):
    file: RuleFile
    section: Section


def sections_of(files: Sequence[RuleFile]) -> list[Placed]:
    """Those that say something: a heading alone does not."""
    return [Placed(file, each) for file in files for each in file.document.sections if each.body]


def identical_sections(files: Sequence[RuleFile]) -> list[list[Placed]]:
    groups: dict[str, list[Placed]] = defaultdict(list)
    for each in sections_of(files):
        groups[each.section.words].append(each)
    return [group for group in groups.values() if len(group) > 1]
