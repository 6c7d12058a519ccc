"""Read files into batches of encoded rows, on every core when there is much to read."""

import gc
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import msgspec

from .aside import can_fork
from .discovery import Fault, File
from .readers.agent import Position
from .readers.blocks import UNREADABLE
from .readers.registry import SOURCES
from .readers.rows import TABLES, Row, Rows, Scope, content_id

IN_PROCESS_BYTES = 8 << 20  # less is read before a worker could start
SPAWN_BYTES = 128 << 20  # a spawned worker takes ten times longer to start than a forked one
BATCH_BYTES = 48 << 20
FILE_COST_BYTES = 32 << 10  # opening a file costs as much as reading this much
MOST_WORKERS = 8  # each holds about 35 MB

OnProgress = Callable[[int, int], None]


class Job(NamedTuple):
    file: File
    account: str
    start: Position = Position()

    @property
    def cost(self) -> int:
        resumed = self.start.offset if self.start.offset <= self.file.size else 0
        return self.file.size - resumed + FILE_COST_BYTES


class Wanted(NamedTuple):
    activity: bool  # steps, instructions and marks as well as usage
    key: bytes
    since_ms: int = 0


class Batch(NamedTuple):
    tables: dict[str, bytes]  # see `_columns`
    scopes: list[Scope]
    positions: list[tuple[File, Position]]
    faults: list[Fault]


def file_id(path: str) -> str:
    return content_id(path)[:16]


def read_batch(jobs: Sequence[Job], wanted: Wanted) -> Batch:
    rows = Rows(activity=wanted.activity, key=wanted.key, since=wanted.since_ms)
    batch = Batch({}, [], [], [])
    found: dict[str, list[Row]] = {table: [] for table in TABLES}
    for file, account, start in jobs:
        agent = SOURCES[file.harness]
        rows.origin = (agent.harness, agent.source, account, file_id(file.path), agent.version)
        rows.path, rows.root, rows.damaged, rows.oversized = file.path, file.root, 0, 0
        try:
            batch.positions.append((file, agent.read(rows, start)))
        except FileNotFoundError:
            pass  # archived or expired since it was listed
        except MemoryError:  # a line can decode to many times its size
            batch.faults.append(Fault("unreadable", file.path, reason="out of memory"))
        except (*UNREADABLE, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or str(error)
            batch.faults.append(Fault("unreadable", file.path, reason=reason))
        if rows.damaged:
            batch.faults.append(Fault("damaged", file.path, rows.damaged))
        if rows.oversized:
            batch.faults.append(Fault("oversized", file.path, rows.oversized))
        for table, some in found.items():
            some += rows.drain(table)
    batch.tables.update((table, _columns(some)) for table, some in found.items() if some)
    batch.scopes.extend(Scope(*origin, *rest) for origin, *rest in rows.scopes)
    return batch


def _columns(rows: list[Row]) -> bytes:
    """Rows as a MessagePack list of columns. Most hold one value throughout, and send it once."""
    columns = zip(*map(msgspec.structs.astuple, rows), strict=True)
    return msgspec.msgpack.encode(
        [
            each[:1] if each[0] == each[-1] and each.count(each[0]) == len(rows) else each
            for each in columns
        ]
    )


def start_method(size: int) -> str | None:
    if can_fork():
        return "fork" if size > IN_PROCESS_BYTES else None
    return "spawn" if size > SPAWN_BYTES else None


@contextmanager
def reading(
    jobs: Sequence[Job], wanted: Wanted, on_progress: OnProgress | None = None
) -> Generator[Iterator[Batch]]:
    """Start reading at once, so that the caller can load Polars meanwhile."""
    total = sum(job.cost for job in jobs)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = min(cores, MOST_WORKERS)
    groups = _split(jobs, min(BATCH_BYTES, max(IN_PROCESS_BYTES, total // (workers * 4))))

    def counted(batches: Iterator[Batch]) -> Iterator[Batch]:
        done = 0
        for group, batch in zip(groups, batches, strict=True):
            yield batch
            done += sum(job.cost for job in group)
            if on_progress:
                on_progress(done, total)

    if (method := start_method(total)) is None:
        yield counted(read_batch(group, wanted) for group in groups)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    def surviving(batches: Iterator[Batch]) -> Iterator[Batch]:
        for group in groups:
            try:
                batch = next(batches, None)
            except BrokenExecutor:  # a worker was killed, so the rest is read here
                batch = None
            yield batch or read_batch(group, wanted)
        pool.shutdown(wait=False, cancel_futures=True)  # the stages need the workers' memory

    pool = ProcessPoolExecutor(min(workers, len(groups)), get_context(method), _become_worker)
    batches: Iterator[Batch] = iter(())
    try:
        with suppress(BrokenExecutor):
            batches = pool.map(read_batch, groups, [wanted] * len(groups))
        yield counted(surviving(batches))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _split(jobs: Sequence[Job], most_bytes: int) -> list[list[Job]]:
    """Largest first, so that no worker is left with a huge file at the end."""
    groups: list[list[Job]] = []
    size = most_bytes
    for job in sorted(jobs, key=lambda job: -(job.cost // most_bytes)):
        if size >= most_bytes:
            groups.append([])
            size = 0
        groups[-1].append(job)
        size += job.cost
    return groups


def _become_worker() -> None:
    import multiprocessing
    import signal

    def leave_with_parent() -> None:  # an orphan would wait for work for ever
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # rows form no cycles
    threading.Thread(target=leave_with_parent, daemon=True).start()
