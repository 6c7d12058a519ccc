"""Bring every table up to date."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ...settings import clock, spool
from ...settings.background import start_refresh
from ...settings.config import load_config
from ...settings.errors import TokenOpsError
from ...settings.files import write_file
from ...settings.paths import tilde
from ..discovery import Fault, File, find_files
from ..extract import OnProgress, reading
from ..readers.blocks import text_of
from ..readers.registry import stored_sources
from ..readers.rows import millis
from ..tables import not_understood
from .cursors import Cursors, key_of
from .intake import Intake
from .layout import Lake, configured_lake

FAILURE, JOB_FAILURES = "failure", "job-failures"
SPOOL_DAYS = 3  # a spool file this old has no writer left
JOB_MILLIS = 3_600_000  # with nothing new, no job's result lapses sooner
_parent_refreshes = False


class Refreshed(NamedTuple):
    files_read: int
    gained: dict[str, int]
    removed: dict[str, int]
    faults: list[Fault]
    notes: Sequence[str] = ()


def refresh(on_progress: OnProgress | None = None) -> Refreshed:
    lake = writable_lake()
    try:
        with lake.lock():
            done = _refresh(lake, on_progress)
        return done._replace(notes=_run_jobs(lake))
    except OSError as error:
        raise TokenOpsError(
            f"{cannot_store(lake, error)} Nothing stored was lost. Fix that, then run "
            "`tokenops refresh` again."
        ) from error


def is_due() -> bool:
    """Whether a refresh has anything to do. Asking costs a hundredth of running one."""
    lake = configured_lake()
    cursors, (files, _) = Cursors.load(lake), find_files(stored_sources())
    age = millis(clock.now()) - (cursors.complete_at or 0)
    if cursors.overdue() or not 0 <= age < JOB_MILLIS:
        return True
    return bool(cursors.due(files, activity=True) or last_failure(lake) or failed_jobs(lake))


def writable_lake() -> Lake:
    if not load_config().storage.enabled:
        raise TokenOpsError("Storage is off. Run `tokenops config set storage.enabled true`.")
    return configured_lake()


def cannot_store(lake: Lake, error: OSError) -> str:
    return f"Could not write to {tilde(lake.root)}: {error.strerror or error}."


def _refresh(lake: Lake, on_progress: OnProgress | None) -> Refreshed:
    files, faults = find_files(stored_sources())
    manifest = lake.begin()
    intake = Intake(lake, manifest, Cursors.load(lake), files, activity=True)
    with reading(intake.jobs, intake.wanted, on_progress) as batches:
        from .forgetting import prune
        from .partitions import naming_damage

        with naming_damage(lake):
            for extract in intake.rounds(batches):
                intake.store(extract)
            removed = prune(lake, manifest)
    cursors = intake.cursors
    present = set(map(key_of, files))
    cursors.files = {
        path: c for path, c in cursors.files.items() if path in present or os.path.exists(path)
    }
    cursors.unread = cursors.gap(files)
    cursors.complete_at, cursors.lost = millis(clock.now()), False
    cursors.save(lake)
    (lake.state / FAILURE).unlink(missing_ok=True)
    if expired := {table: rows for table, rows in removed.items() if rows}:
        spool.record_event("lake_prune", "retention", "refresh", **expired)
    _drop_spools([file for file in files if not cursors.due([file], activity=True)])
    damaged = cursors.faults(intake.starts)
    unknown = not_understood((f, c.usage.understood) for f in files if (c := cursors.of(f)))
    return Refreshed(
        len(intake.jobs),
        dict(intake.gained),
        removed,
        faults + intake.unreadable + damaged + unknown,
    )


def _run_jobs(lake: Lake) -> list[str]:
    """Without the writer's lock, so that reports go on storing meanwhile."""
    from ..later import run_jobs  # it loads Polars, which must wait until the workers are forked

    warnings = run_jobs(lake)
    if warnings != failed_jobs(lake):
        write_file(lake.state / JOB_FAILURES, "\n".join(warnings).encode(errors="replace"))
    return warnings


def failed_jobs(lake: Lake) -> list[str]:
    return text_of(lake.state / JOB_FAILURES).splitlines()


def _drop_spools(stored: Sequence[File]) -> None:
    oldest = clock.oldest_mtime_ns(clock.last_days(SPOOL_DAYS).since)
    for file in stored:
        if file.harness == "tokenops" and file.changed_ns < oldest:
            with suppress(OSError):
                os.unlink(file.path)


def leave_to_parent() -> None:
    """For a server's worker, which would otherwise start a refresh with every answer."""
    global _parent_refreshes
    _parent_refreshes = True


def start_in_background() -> None:
    if load_config().storage.background_refresh and not _parent_refreshes:
        start_refresh()


def refresh_in_background() -> None:
    """At most one runs and one waits, however many commands ask."""
    if hasattr(os, "nice"):
        os.nice(19)
    lake = writable_lake()
    with ExitStack() as queue:
        if queue.enter_context(lake.lock("next", wait=False)):
            with lake.lock():
                queue.close()
                try:
                    _refresh(lake, None)
                except Exception as error:  # nobody is watching, so the next report must say it
                    write_file(lake.state / FAILURE, str(error).encode(errors="replace"))
                    raise
            _run_jobs(lake)


def last_failure(lake: Lake) -> list[str]:
    cause = text_of(lake.state / FAILURE).partition("\n")[0]
    return [f"The last background refresh failed, so history is not being kept: {cause}"] * bool(
        cause
    )
