"""The jobs that a refresh runs after its ingest."""

import os
from datetime import timedelta

import polars as pl
import pytest

from lake.stored import answered
from lines import CLAUDE, claude_reply, write
from spending import configure
from support import DAY, HOUR, MINUTE, NOW
from tokenops.pipelines import later, results
from tokenops.pipelines.lake.cursors import Cursors
from tokenops.pipelines.lake.forgetting import Wish, forget
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.refresh import refresh, refresh_in_background
from tokenops.settings.config import config_path

FRESH = pl.LazyFrame({"turns": [99]})


@pytest.fixture(autouse=True)
def runs(home, monkeypatch):
    """One turn on disk, and one job that counts turns. Gives the windows that it ran over."""
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    windows = []

    def count(run):
        windows.append(run.window)
        return run["turns"].select(turns=pl.len()).collect()

    monkeypatch.setattr(later, "JOBS", [later.Job("count", 35, count, lasts=20 * HOUR)])
    return windows


def counted():
    return results.stored_or("count", FRESH).collect()["turns"].to_list()


def test_a_job_sees_what_was_just_read_and_its_result_has_a_time():
    refresh()
    assert counted() == [1]
    assert results.stored("count").time == NOW


def test_a_background_refresh_runs_jobs_without_the_writers_lock(monkeypatch):
    def look(run):
        with configured_lake().lock(wait=False) as free:
            return pl.DataFrame({"free": [free]})

    monkeypatch.setattr(os, "nice", int, raising=False)
    later.JOBS[:] = [later.Job("lock", 1, look)]
    refresh_in_background()
    assert results.stored("lock").frame.item() is True


def test_a_job_with_no_work_stores_the_stage_of_its_name():
    later.JOBS[:] = [later.Job("usage_total", 35)]
    refresh()
    assert results.stored("usage_total").frame["turns"].to_list() == [1]


@pytest.mark.parametrize(
    ("zone", "after", "new_day", "again"),
    [
        pytest.param("UTC", timedelta(), False, False, id="at once"),
        pytest.param("UTC", 12 * HOUR - MINUTE, False, False, id="just before midnight"),
        pytest.param("UTC", 12 * HOUR, True, True, id="at midnight"),
        pytest.param("Asia/Tokyo", 3 * HOUR, True, True, id="at the user's midnight"),
        pytest.param("Pacific/Auckland", 19 * HOUR, False, False, id="past UTC's midnight only"),
        pytest.param("Pacific/Auckland", 21 * HOUR, False, True, id="older than it lasts"),
        pytest.param("UTC", -HOUR, False, True, id="the clock was set back"),
    ],
)
def test_when_a_job_and_a_refresh_are_due(runs, monkeypatch, zone, after, new_day, again):
    monkeypatch.setenv("TZ", zone)
    refresh()
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + after).isoformat())
    assert Cursors.load(configured_lake()).overdue() == new_day
    refresh()
    assert len(runs) == 1 + again


def test_a_config_change_makes_results_stale(runs, home):
    refresh()
    configure("timezone: UTC\n")
    earlier = config_path().stat().st_mtime - 5
    os.utime(home / ".tokenops/cache/results/count.parquet", (earlier, earlier))
    refresh()
    assert len(runs) == 2


def test_a_lake_that_only_reports_filled_is_due_a_refresh_and_has_no_results():
    answered()
    assert Cursors.load(configured_lake()).overdue()
    assert counted() == []


def test_with_no_lake_a_result_is_made_on_the_spot(monkeypatch):
    assert counted() == [99]
    refresh()
    monkeypatch.setenv("TOKENOPS_STORAGE_ENABLED", "false")
    assert counted() == [99]


def test_a_failing_job_is_a_warning_and_stops_nothing():
    later.JOBS.insert(0, later.Job("bad_sums", 1, lambda run: 1 / 0))
    done = refresh()
    assert done.notes == ["Could not update bad sums: division by zero."]
    assert (done.gained["turns"], counted()) == (1, [1])


def test_a_damaged_result_is_made_again(home):
    refresh()
    (home / ".tokenops/cache/results/count.parquet").write_bytes(b"PAR1")
    assert counted() == []
    refresh()
    assert counted() == [1]


def test_forgetting_drops_the_results():
    refresh()
    forget(configured_lake(), Wish(NOW + DAY, None), "test")
    assert results.stored("count") is None
