"""Rules that oppose each other, and sections that repeat or have drifted apart."""

from dataclasses import dataclass

from ...transforms.rules.conflicts import Kind, Side, conflicts
from .options import ProjectOptions
from .places import Place, Scan, project_of, scan_of, source_id


@dataclass(frozen=True, slots=True)
class RuleConflict:
    kind: Kind
    topic: str | None  # such as "indentation"
    places: list[Place]


@dataclass(frozen=True, slots=True)
class RuleConflicts(Scan):
    conflicts: list[RuleConflict]


def build(options: ProjectOptions) -> RuleConflicts:
    def place(side: Side) -> Place:
        file, section = side.place
        return Place(source_id(file, options), section.anchor, side.line + 1, side.text)

    project = project_of(options)
    found = [
        RuleConflict(kind, topic, [*map(place, sides)])
        for kind, topic, sides in conflicts(project.files)
    ]
    return RuleConflicts(*scan_of(project), found)
