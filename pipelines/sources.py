"""How each source of rows is doing, from its files and their cursors."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from .discovery import Fault, find_files
from .lake.cursors import Cursors
from .lake.layout import configured_lake
from .readers.known import AGENTS
from .readers.registry import configured_agents
from .tables import not_understood

State = Literal["ok", "failing", "no_files", "off"]


class SourceState(NamedTuple):
    source: str
    label: str
    state: State
    roots: list[str]
    files: int
    changed_at: datetime | None
    faults: list[Fault]  # those that lose whole files


def source_states() -> Iterator[SourceState]:
    switched_on = {agent.harness: agent for agent in configured_agents()}
    cursors = Cursors.load(configured_lake())
    for harness, usual in AGENTS.items():
        if not (agent := switched_on.get(harness)):
            yield SourceState(usual.source, usual.label, "off", [], 0, None, [])
            continue
        files, faults = find_files([agent])
        faults += not_understood((f, c.usage.understood) for f in files if (c := cursors.of(f)))
        faults += filter(None, (_unopened(file.path) for file in files if not cursors.of(file)))
        newest = max((file.changed_ns for file in files), default=None)
        yield SourceState(
            agent.source,
            agent.label,
            "failing" if faults else "ok" if files else "no_files",
            list(map(str, agent.roots())),
            len(files),
            datetime.fromtimestamp(newest // 10**9, UTC) if newest else None,
            faults,
        )


def _unopened(path: str) -> Fault | None:
    try:
        open(path, "rb").close()
    except FileNotFoundError:
        pass  # archived since it was listed
    except OSError as error:
        return Fault("unreadable", path, reason=error.strerror or "")
    return None
