"""Where turns come from, and whether each source can be read."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from ...pipelines.sources import State, source_states
from ...settings.clock import Window
from ...settings.paths import tilde
from ...settings.sources import OPT_IN_SOURCES
from ..answer import Context
from ..private import Private
from .options import SourcesOptions


@dataclass(frozen=True, slots=True)
class Source:
    source: str
    turns: int = 0
    last_turn_at: datetime | None = None
    state: State = "ok"
    files: int | None = None  # None for a source that is no agent's files
    changed_at: datetime | None = None
    roots: Private[list[str]] = field(default_factory=list[str])


@dataclass(frozen=True, slots=True)
class Sources:
    window: Window
    sources: list[Source]
    warnings: list[str]


def build(options: SourcesOptions, context: Context) -> Sources:
    run = context.run.varied(included_sources=OPT_IN_SOURCES)
    counted = {row.source: row for row in run.rows("source_turns", Source)}
    agents: list[Source] = []
    for each in source_states():
        row = counted.pop(each.source, Source(each.source))
        roots = list(dict.fromkeys(map(tilde, each.roots)))
        agents.append(
            replace(
                row, state=each.state, files=each.files, changed_at=each.changed_at, roots=roots
            )
        )
    return Sources(run.window, [*agents, *counted.values()], context.warnings)
