"""Tables for a report: what is stored, with the bytes that are new since.

Only the window's files are read, and only for the tables asked for; a background refresh does the
rest. When the lake cannot be written, because another writer has it or the disk is full, the new
rows are merged in memory, so an answer is never stale and never waits.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from importlib import import_module
from typing import TYPE_CHECKING

from ...settings import clock
from ...settings.config import load_config
from ..aside import aside
from ..discovery import Fault, find_files
from ..extract import Batch, OnProgress, reading
from ..readers.known import AGENTS
from ..readers.registry import stored_sources
from ..readers.rows import EPOCH, USAGE_TABLES
from ..tables import Tables, not_understood
from .cursors import Cursors
from .intake import Intake
from .layout import configured_lake, new_manifest
from .refresh import cannot_store, last_failure, start_in_background

if TYPE_CHECKING:
    import polars as pl

    from ..frames import Extract

MANY_FILES = 500  # listing fewer takes less time than a fork
LARGE_BYTES = 128 << 20


@contextmanager
def from_lake(
    names: Sequence[str], window: clock.Window, on_progress: OnProgress | None = None
) -> Generator[Callable[[], Tables]]:
    """Start reading, and yield the function that waits for the tables."""
    with ExitStack() as handles:
        visit = _Visit(names, window, handles)
        batches = handles.enter_context(
            reading(visit.intake.jobs, visit.intake.wanted, on_progress)
        )
        from .partitions import naming_damage

        with naming_damage(visit.lake):
            yield lambda: visit.tables(batches)
    if visit.left_work():
        start_in_background()


class _Visit:
    def __init__(self, names: Sequence[str], window: clock.Window, handles: ExitStack) -> None:
        self.lake, self.names, self.window, self.handles = configured_lake(), names, window, handles
        cursors, sources = Cursors.load(self.lake), stored_sources()
        if len(cursors.files) >= MANY_FILES and not cursors.overdue():
            # Little will be new, so no workers need forking, and Polars can load meanwhile.
            listed = aside(lambda: find_files(sources), lambda: import_module("polars"))
        else:
            listed = find_files(sources)
        self.files, self.unlisted = listed
        oldest = clock.oldest_mtime_ns(window.since)
        self.recent = [file for file in self.files if file.changed_ns >= oldest]
        self.lock = handles.enter_context(ExitStack())
        self.storing = False
        self.unstored: list[Extract] = []
        self.write_error: OSError | None = None
        manifest, activity = self.lake.manifest(), not set(names) <= set(USAGE_TABLES)
        self.intake = Intake(
            self.lake, manifest or new_manifest(), cursors, self.recent, activity=activity
        )
        try:
            if self.intake.jobs and self.lock.enter_context(self.lake.lock(wait=False)):
                # Another writer may have moved the cursors before we had the lock.
                current = self.lake.begin(), Cursors.load(self.lake)
                self.intake = Intake(self.lake, *current, self.recent, activity=activity)
                self.storing = manifest is not None or not self._better_left_to_refresh()
        except OSError as error:
            self.write_error = error

    def _better_left_to_refresh(self) -> bool:
        """After a large first read, the refresh will read and store it all again anyway."""
        large = sum(job.cost for job in self.intake.jobs) > LARGE_BYTES
        return large and load_config().storage.background_refresh

    def tables(self, batches: Iterator[Batch]) -> Tables:
        from .others import with_others

        for extract in self.intake.rounds(batches, storing=self.storing):
            try:
                if self.storing:
                    self.intake.store(extract)
                    continue
            except OSError as error:
                self.storing, self.write_error = False, error
            self.unstored.append(extract)
        self.lock.close()
        transcripts = sum(file.harness in AGENTS for file in self.files)
        frames = {
            name: with_others(self.lake, name, self._table(name), self.window, self.handles)
            for name in self.names
        }
        return Tables(frames, self._faults(), transcripts, self._notes())

    def _table(self, name: str) -> "pl.LazyFrame":
        import polars as pl

        from ...transforms.identity import merged
        from ..frames import id_column
        from .partitions import months_in, months_touched, read, scan

        lake, months = self.lake, months_in(self.lake, name, self.window)
        parts = [each.tables[name] for each in self.unstored if name in each.tables]
        if not parts:
            return scan(lake, name, months, self.handles)
        from .forgetting import unwanted

        wanted = pl.concat(parts).filter(~unwanted(name, self.intake.manifest))
        if len(parts) == 1 and not lake.months(name):
            return wanted
        fresh = wanted.collect()
        touched = months_touched(lake, name, fresh)
        changed = merged(read(lake, name, touched), fresh, id_column(name))
        return pl.concat(
            [scan(lake, name, sorted(set(months) - set(touched)), self.handles), changed.lazy()]
        )

    def _faults(self) -> list[Fault]:
        """A stored file's damage is counted in its cursor."""
        cursors = self.intake.cursors
        understood = [(f, c.usage.understood) for f in self.recent if (c := cursors.of(f))]
        faults = self.unlisted + cursors.faults(self.recent) + self.intake.unreadable
        for extract in self.unstored:
            understood += [(file, end.understood) for file, end in extract.positions]
            faults += [fault for fault in extract.faults if fault.kind != "unreadable"]
        return faults + not_understood(understood)

    def _notes(self) -> list[str]:
        if self.write_error:
            cause = cannot_store(self.lake, self.write_error)
            return [f"{cause} These figures are complete, but new turns were not saved."]
        return last_failure(self.lake) + self._unread()

    def _unread(self) -> list[str]:
        if not (gap := self.intake.cursors.gap(self.files)):
            return []
        start, end = (EPOCH + timedelta(milliseconds=each) for each in gap)
        said = (
            f"Work from {start:%Y-%m-%d} to {end:%Y-%m-%d} may be missing: TokenOps did not run "
            "before agents deleted those transcripts. `tokenops init` keeps history as you work."
        )
        return [said] if self.window.since < end and start < self.window.until else []

    def left_work(self) -> bool:
        cursors, failed = self.intake.cursors, {fault.path for fault in self.intake.unreadable}
        readable = (file for file in self.files if file.path not in failed)
        return not self.write_error and bool(
            cursors.due(readable, activity=True) or cursors.overdue()
        )
