"""Ways to read the scratch home that the readers' tests share."""

import os
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from support import CAPTURES, TOKENS, read_home
from tokenops.pipelines.discovery import find_files
from tokenops.pipelines.extract import Job, Wanted, read_batch
from tokenops.pipelines.frames import gather, id_column
from tokenops.pipelines.readers.agent import Position
from tokenops.pipelines.readers.known import AGENTS
from tokenops.pipelines.readers.rows import TABLES, USAGE_TABLES

ALL_CAPTURES = sorted(CAPTURES.iterdir())
LINE_CAPTURES = [capture for capture in ALL_CAPTURES if any(capture.rglob("*.jsonl"))]


def wanted(activity):
    return Wanted(activity, b"key")


def jobs():
    return [Job(file, "a1") for file in find_files(AGENTS.values())[0]]


def merged(batches, names=TABLES):
    """The batches' tables, each in the order of its ids."""
    tables = {name: rows.collect() for name, rows in gather(batches, names, "m1").tables.items()}
    return {name: rows.sort(id_column(name)) for name, rows in tables.items()}


def read_both_ways():
    """All tables and the faults, once it is seen that reading usage alone gives the same turns."""
    tables, faults = read_home()
    usage, _ = read_home(["turns"])
    assert usage["turns"].sort("turn_id").rows() == tables["turns"].sort("turn_id").rows()
    return tables, faults


def turns(*columns):
    """These columns of the turns of a home that has no fault, sorted. Each turn's `tokens` too."""
    tables, faults = read_both_ways()
    assert faults == []
    return listed(tables["turns"].with_columns(tokens=pl.sum_horizontal(TOKENS)), *columns)


def listed(rows, *columns):
    rows = rows.select(columns).sort(columns)
    return rows.rows() if len(columns) > 1 else rows.to_series().to_list()


def totals(rows):
    return {"turns": len(rows)} | {name: rows[name].sum() for name in TOKENS}


def named(faults):
    return sorted((fault.kind, Path(fault.path).name, fault.times) for fault in faults)


def snapshot(folder):
    """Every name, byte and time of change under the folder."""
    paths = (folder, *folder.rglob("*"))
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


@contextmanager
def unprivileged():
    """Permissions do not bind root, so root steps down to `nobody` for a while."""
    user = os.geteuid()
    read_home()  # loads the modules, which `nobody` may not be able to reach
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


class Refreshes:
    """Reads the home again and again, each file from where the last read stopped."""

    def __init__(self, activity=True):
        self.activity, self.batches, self.positions = activity, [], {}

    def read(self, files=None):
        starts = self.positions
        resumed = [j._replace(start=starts.get(j.file.path, Position())) for j in files or jobs()]
        batch = read_batch(resumed, wanted(self.activity))
        self.positions |= {file.path: position for file, position in batch.positions}
        self.batches.append(batch)
        return batch

    def tables(self):
        return merged(self.batches, TABLES if self.activity else USAGE_TABLES)
