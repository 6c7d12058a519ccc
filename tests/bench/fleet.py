"""A thousand lakes on two Dask workers, one of which is killed, and one machine alone beside them.

Run as a program, it takes the share of the full size: `fleet.py 0.1`.
"""

import json
import logging
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from measure import row

LAKES, TURNS_A_LAKE = 1_000, 100_000
ALONE = (1_000_000, 3_000_000, 10_000_000)
WORKER_MB, HELD_SHARE = 1_500, 0.17  # results beyond 256 MB go to disk, as on the local cluster
SPEND = ("spend", "--since", "30d", "--top", "0", "--json")


def fleet(_bench=None, share=1.0):
    """It runs the checkout, as the cluster must have the same packages as the command."""
    with TemporaryDirectory(prefix="tokenops-bench-") as folder:
        _many(Path(folder), round(LAKES * share), HELD_SHARE * share)
    for turns in ALONE:
        with TemporaryDirectory(prefix="tokenops-bench-") as folder:
            _alone(Path(folder), round(turns * share))


def _many(home, count, held):
    import dask
    from distributed import Client, LocalCluster
    from lakes import by_duckdb, by_key, same, turns_of, write_lake

    def make(number):
        write_lake(home / f"lakes/{number}", turns=turns_of(number, TURNS_A_LAKE))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(make, range(count)))
    pattern = f"{home}/lakes/*"
    duck_seconds, expected = _timed(by_duckdb, pattern)
    settings = {"distributed.worker.memory.target": held, "temporary-directory": str(home)}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=WORKER_MB * 10**6,
            silence_logs=logging.CRITICAL,
            env={"POLARS_MAX_THREADS": "1", "HOME": str(home)},
        ) as cluster,
        Client(cluster) as client,
    ):
        victim, killed = min(client.run(os.getpid).values()), []

        def kill_once_summing():
            """By then it holds sums and lost claims, which must all be worked out again."""
            steps = list(cluster.scheduler.task_prefixes.values())
            summed = any(s.name == "sums" and s.state_counts.get("memory") for s in steps)
            if summed and not killed:
                psutil.Process(victim).kill()
                killed.append(victim)

        options = ("--lakes", pattern, "--scheduler", cluster.scheduler_address)
        seconds, peak, report = _watched(home, options, kill_once_summing)
    assert killed, "the report ended before a worker was killed"
    assert report["total"]["turns"] == count * TURNS_A_LAKE
    what = f"`spend --lakes`, {count:,} lakes, {count * TURNS_A_LAKE:,} turns, a worker killed"
    equal = same(by_key(report), expected)
    row(what, f"{seconds:.0f} s", f"DuckDB {duck_seconds:.1f} s", "", "DuckDB's totals", equal)
    row("its largest process", f"{peak:.0f} MB", "", "", f"under {WORKER_MB} MB", peak < WORKER_MB)


def _alone(home, turns):
    from lakes import by_duckdb, by_key, same, turns_of, write_lake

    lake = write_lake(home / ".tokenops/lake", turns=turns_of(0, turns))
    duck_seconds, expected = _timed(by_duckdb, lake)
    seconds, peak, report = _watched(home, ())
    what, ours = f"`spend`, one lake of {turns:,} turns", f"{seconds:.1f} s, {peak:.0f} MB"
    equal = same(by_key(report), expected)
    row(what, ours, f"DuckDB {duck_seconds:.1f} s", "", "DuckDB's totals", equal)


def _timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def _watched(home, options, meanwhile=lambda: None):
    """The command's seconds, the most megabytes that it or any worker held, and its answer."""
    from lakes import END

    env = {"HOME": str(home), "TZ": "UTC", "TOKENOPS_NOW": END.isoformat()}
    env["TOKENOPS_STORAGE_BACKGROUND_REFRESH"] = "false"
    argv = [sys.executable, "-P", "-m", "tokenops.cli", *SPEND, *options]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(argv, env=env, cwd=home, stdout=subprocess.PIPE) as command:
        while command.poll() is None:
            meanwhile()
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max([peak, *(each.memory_info().rss for each in processes)])
            time.sleep(0.1)
        seconds, output = time.perf_counter() - started, command.stdout.read()
    assert command.returncode == 0
    return seconds, peak / 1e6, json.loads(output)


if __name__ == "__main__":
    fleet(share=float(sys.argv[1]) if sys.argv[1:] else 1.0)
