"""Tables straight from the agents' files, with nothing stored."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager

from ..settings import clock
from .accounts import accounts_of
from .discovery import find_files
from .extract import Job, OnProgress, Wanted, reading
from .readers.known import AGENTS
from .readers.registry import configured_agents, stored_sources
from .readers.rows import USAGE_TABLES, millis
from .tables import Tables, not_understood


@contextmanager
def from_transcripts(
    names: Sequence[str], window: clock.Window, on_progress: OnProgress | None = None
) -> Generator[Callable[[], Tables]]:
    """Start reading, and yield the function that waits for the tables."""
    spooled = not set(USAGE_TABLES).isdisjoint(names)  # Cursor's turns are among them
    found, faults = find_files(stored_sources() if spooled else configured_agents())
    oldest = clock.oldest_mtime_ns(window.since)
    files = [file for file in found if file.changed_ns >= oldest]
    wanted = Wanted(not set(names) <= set(USAGE_TABLES), os.urandom(16), millis(window.since))
    with reading(list(map(Job, files, accounts_of(files))), wanted, on_progress) as batches:

        def tables() -> Tables:
            from .frames import gather

            extract = gather(batches, names, machine="local")
            understood = [(file, position.understood) for file, position in extract.positions]
            return Tables(
                extract.tables,
                faults + extract.faults + not_understood(understood),
                sum(file.harness in AGENTS for file in found),
            )

        yield tables


def any_found() -> bool:
    return any(find_files(configured_agents()))
