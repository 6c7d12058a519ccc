"""Kills, crowds, a full disk and damaged files."""

import json
import os
import random
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import polars as pl
import psutil
import pytest

from lake.stored import answered, contents, ingest, refreshed, start, table, totals
from lines import CLAUDE, append, claude_prompt, claude_reply, write
from readers.reading import snapshot
from support import CAPTURES, COMMAND, install, tokenops, tokenops_json
from tokenops.pipelines.demo.home import write_home
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.refresh import refresh

KILLS = 200 if os.environ.get("CI") else 8


@pytest.fixture
def clean(home):
    """Months of work, enough to start workers. Gives what one clean run stores."""
    write_home(home, days=150, agents=["claude-code", "codex"], size_bytes=12_000_000)
    ingest()
    expected = contents()
    shutil.rmtree(home / ".tokenops")
    return expected


@contextmanager
def reader_beside():
    def read():
        while not done.wait(0.02):
            assert table()["turn_id"].is_unique().all()

    done = Event()
    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            yield
        finally:
            done.set()
        reader.result()


@pytest.mark.parametrize("seed", range(4))
def test_a_refresh_killed_at_any_point_ends_as_one_clean_run(home, clean, seed):
    chance, lake, kills = random.Random(seed), home / ".tokenops/lake", 0
    while kills < KILLS / 4:
        shutil.rmtree(lake, ignore_errors=True)
        with reader_beside():
            for _ in range(2):  # the second run starts from what the first left
                with start("refresh") as process:
                    # Writing is a small part of the time, so most kills wait for it to start.
                    files = chance.randrange(20)
                    while process.poll() is None and len(list(lake.glob("*/month=*"))) < files:
                        time.sleep(0.001)
                    time.sleep(chance.uniform(0, 0.005 if files > 3 else 0.4))
                    process.kill()
                kills += process.returncode < 0
            refresh()
            assert contents() == clean
            assert list(configured_lake().drafts.iterdir()) == []


def test_four_at_once_and_reports_beside_them(clean):
    with reader_beside():
        processes = [start("refresh") for _ in range(4)]
        while any(process.poll() is None for process in processes):
            assert len(answered()[0]) == len(clean["turns"])
    assert [process.wait() for process in processes] == [0] * 4
    assert contents() == clean


def test_a_report_is_whole_while_another_writer_has_the_lake(home):
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 10, 3))
    ingest()
    append(path, claude_reply("m1", 10, 150), claude_reply("m2", 10, 7))
    with configured_lake().lock():
        total = tokenops_json("spend", own_process=True)["total"]
    assert (total["turns"], total["output_tokens"]) == (2, 157)
    assert table()["output_tokens"].to_list() == [3]


def test_a_full_disk_fails_clearly_and_loses_nothing(home, clean, tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    command = shlex.join(COMMAND)
    script = f"""
        mkdir ~/.tokenops && mount -t tmpfs -o size=96k tmpfs ~/.tokenops
        {command} refresh 2> error; echo $? > code
        {command} spend --since all --json > spend
        cp -a ~/.tokenops left
    """
    subprocess.run([*own_mounts, "sh", "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "code").read_text() == "1\n"
    assert "No space left on device" in (tmp_path / "error").read_text()
    spend = json.loads((tmp_path / "spend").read_text())
    assert spend["total"]["turns"] == len(clean["turns"])
    assert "not saved" in spend["warnings"][0]
    shutil.copytree(tmp_path / "left", home / ".tokenops", dirs_exist_ok=True)
    assert 0 < len(table()) < len(clean["turns"])
    ingest()
    assert contents() == clean


def rewritten(change):
    return lambda path: change(pl.read_parquet(path, hive_partitioning=False)).write_parquet(path)


DAMAGE = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[:900]),
    "emptied": lambda path: path.write_bytes(b""),
    "zeroed inside": lambda path: path.write_bytes(
        b"PAR1" + bytes(4000) + path.read_bytes()[4004:]
    ),
    "a column of another type": rewritten(lambda rows: rows.cast({"input_tokens": pl.String})),
    "a negative count": rewritten(
        lambda rows: rows.with_columns(input_tokens=-pl.col("input_tokens"))
    ),
    "repeated keys": rewritten(lambda rows: pl.concat([rows, rows.head(3)])),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_check_mends_a_damaged_partition(home, damage):
    truth = install(CAPTURES / "claude-code-2.1.358", home)
    ingest()
    damage(configured_lake().partition("turns", "2027-01"))
    done = tokenops("lake", "check", "--json", check=False)
    [repair] = json.loads(done.stdout)["repairs"]
    assert done.returncode == 1
    assert not repair["moved_to"] or os.path.exists(os.path.expanduser(repair["moved_to"]))
    assert totals(table()) == truth["total"]


def test_sound_rows_beside_a_bad_one_are_kept_though_their_transcript_is_gone(home):
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 10), claude_reply("m2", 20))
    ingest()
    path.unlink()
    spoil = rewritten(lambda rows: rows.with_columns(input_tokens=pl.col("input_tokens") - 15))
    spoil(configured_lake().partition("turns", "2027-01"))
    tokenops("lake", "check", check=False)
    assert refreshed("response_id") == [("m2",)]


@pytest.mark.parametrize("name", ["turns/month=2027-01/rows.parquet", "lake.json"])
def test_a_report_names_a_damaged_file_and_the_fix(home, name):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    ingest()
    (home / ".tokenops/lake" / name).write_bytes(b"junk")
    done = tokenops("spend", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{name} is damaged. Run `tokenops lake check`" in done.stderr
    tokenops("lake", "check", check=False)
    assert len(answered()[0]) == 1


@pytest.mark.parametrize("name", ["turns/month=2027-01/rows.parquet", "_state/cursors"])
def test_a_lost_file_is_rebuilt_unasked(home, name):
    truth = install(CAPTURES / "pi-0.73.1", home)
    ingest()
    (home / ".tokenops/lake" / name).unlink()
    assert totals(answered()[0]) == truth["total"]


@pytest.mark.parametrize("command", ["spend", "refresh", "lake check", "lake status"])
def test_a_newer_lake_is_refused_and_left_alone(home, command):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    ingest()
    (home / ".tokenops/lake/lake.json").write_text('{"format": 2}')
    before = snapshot(home / ".tokenops/lake/turns")
    done = tokenops(*command.split(), check=False)
    assert done.returncode == 1
    assert "format version 2" in done.stderr
    assert snapshot(home / ".tokenops/lake/turns") == before
    assert (home / ".tokenops/lake/lake.json").read_text() == '{"format": 2}'


def test_a_report_says_that_the_background_refresh_failed(home):
    path = write(home / CLAUDE / "s1.jsonl", claude_prompt("one"), claude_reply("m1"))
    ingest()
    configured_lake().partition("instructions", "2027-01").write_bytes(b"junk")
    append(path, claude_prompt("two", at=5))
    tokenops("refresh", "--background", check=False)
    assert "tokenops lake check" in answered()[1][0]
    tokenops("lake", "check", check=False)
    assert (answered()[1], len(table("instructions"))) == ([], 2)


def test_a_killed_worker_costs_nothing(clean):
    with start("refresh") as process:
        while process.poll() is None and not (workers := psutil.Process(process.pid).children()):
            time.sleep(0.001)
        workers[0].kill()
    assert process.returncode == 0
    assert contents() == clean
