"""Tables for a report: what is stored, with the bytes that are new since."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ...settings import clock
from ...settings.config import load_config
from ..discovery import find_files
from ..extract import OnProgress, reading
from ..readers.registry import AGENTS, stored_sources
from ..readers.rows import USAGE_TABLES
from ..tables import Tables, not_understood
from .intake import Intake
from .layout import Lake, configured_lake, new_manifest
from .refresh import cannot_store, start_in_background

if TYPE_CHECKING:
    import polars as pl

    from ..frames import Extract

LARGE_BYTES = 128 << 20


@contextmanager
def from_lake(
    names: Sequence[str], window: clock.Window, on_progress: OnProgress | None = None
) -> Generator[Callable[[], Tables]]:
    """Start reading, and yield the function that waits for the tables.

    Only the window's files are read, and only for these tables; a background refresh does the
    rest. When the lake cannot be written, because another writer has it or the disk is full,
    the new rows are merged in memory, so an answer is never stale and never waits. A large first
    read is answered that way too, since the refresh is about to read and store it all.
    """
    lake, activity = configured_lake(), not set(names) <= set(USAGE_TABLES)
    files, faults = find_files(stored_sources())
    oldest = clock.oldest_mtime_ns(window.since)
    recent = [file for file in files if file.changed_ns >= oldest]
    manifest = lake.manifest()
    intake = Intake(lake, manifest or new_manifest(), recent, activity=activity)
    large = sum(job.cost for job in intake.jobs) > LARGE_BYTES
    hurried = manifest is None and large and load_config().storage.background_refresh
    notes: list[str] = []
    writing = False
    with ExitStack() as handles, ExitStack() as lock:
        try:
            if intake.jobs and lock.enter_context(lake.lock(wait=False)):
                intake, writing = Intake(lake, lake.begin(), recent, activity=activity), not hurried
        except OSError as error:
            notes.append(_not_stored(lake, error))
        batches = handles.enter_context(reading(intake.jobs, intake.wanted, on_progress))
        from .partitions import naming_damage

        def tables() -> Tables:
            unstored: list[Extract] = []
            for extract in intake.rounds(batches, storing=writing):
                try:
                    if writing and not unstored:
                        intake.store(extract)
                        continue
                except OSError as error:
                    notes.append(_not_stored(lake, error))
                unstored.append(extract)
            lock.close()
            frames = {name: _table(intake, name, window, unstored, handles) for name in names}
            cursors = intake.cursors
            known = [(f, c.usage.understood) for f in recent if (c := cursors.of(f))]
            known += [(file, end.understood) for each in unstored for file, end in each.positions]
            counted = writing and activity  # the cursors then hold this read's counts too
            fresh = [fault for fault in intake.faults if not counted or fault.kind == "unreadable"]
            found = faults + cursors.faults(recent) + fresh + not_understood(known)
            return Tables(frames, found, sum(file.harness in AGENTS for file in files), notes)

        with naming_damage(lake):
            yield tables
    failed = {fault.path for fault in intake.faults if fault.kind == "unreadable"}
    left_over = intake.cursors.due((f for f in files if f.path not in failed), activity=True)
    if not notes and (left_over or intake.cursors.overdue()):
        start_in_background()


def _not_stored(lake: Lake, error: OSError) -> str:
    return f"{cannot_store(lake, error)} These figures are complete, but new turns were not saved."


def _table(
    intake: Intake, name: str, window: clock.Window, unstored: "list[Extract]", handles: ExitStack
) -> "pl.LazyFrame":
    import polars as pl

    from ...transforms.identity import merged
    from ..frames import id_column
    from .forgetting import unwanted
    from .partitions import months_in, scan

    lake = intake.lake
    if not unstored:
        return scan(lake, name, months_in(lake, name, window), handles)
    parts = [each.tables[name].filter(~unwanted(name, intake.manifest)) for each in unstored]
    if len(parts) == 1 and not lake.months(name):
        return parts[0]
    stored = scan(lake, name, lake.months(name), handles).collect()
    return merged(stored, pl.concat(parts).collect(), id_column(name)).lazy()
