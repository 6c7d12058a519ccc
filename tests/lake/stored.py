"""The lake, as its tests look at it."""

import os
import subprocess
import time
from unittest.mock import patch

import psutil

from support import COMMAND, TOKENS
from tokenops.pipelines import later
from tokenops.pipelines.frames import id_column
from tokenops.pipelines.lake import partitions
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.refresh import refresh
from tokenops.reports.answer import opened
from tokenops.settings.clock import last_days

READ = ("turns", "steps", "instructions", "marks", "readings")  # what transcripts fill


def table(name="turns"):
    lake = configured_lake()
    return partitions.read(lake, name, lake.months(name))


def ingest():
    """A refresh without the jobs that follow it, which take ten times as long."""
    with patch.object(later, "JOBS", []):
        return refresh()


def refreshed(*columns):
    ingest()
    return sorted(table().select(columns).rows())


def facts(rows, name):
    """A table without what differs between two lakes of the same files."""
    return rows.drop("machine", "call_hash", "text_hash", strict=False).sort(id_column(name))


def contents():
    return {name: facts(table(name), name).rows() for name in READ}


def answered(days=3650):
    """The turns that a report is given, and its warnings."""
    with opened(["turns"], last_days(days)) as context:
        return context.run["turns"].collect(), context.warnings


def totals(rows):
    return {"turns": len(rows)} | {name: rows[name].sum() for name in TOKENS}


def start(*arguments):
    return subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)


def wait_for_background():
    def ours(process):
        environment = process.info["environ"] or {}
        return (
            "--background" in (process.info["cmdline"] or ())
            and environment.get("HOME") == os.environ["HOME"]
        )

    while any(map(ours, psutil.process_iter(["cmdline", "environ"]))):
        time.sleep(0.05)
