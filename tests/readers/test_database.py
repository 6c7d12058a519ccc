"""opencode's SQLite file: live, locked, copied, odd or corrupt, and never written to."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from lines import OPENCODE, epoch_ms, opencode_database, opencode_reply, opencode_row
from readers.reading import (
    Refreshes,
    listed,
    merged,
    named,
    read_both_ways,
    snapshot,
    turns,
    unprivileged,
)
from support import CAPTURES, install
from tokenops.pipelines.readers import opencode_database as access

WRITER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript(sys.argv[2])
print(flush=True)
sys.stdin.read()
"""
SECOND = f"""
INSERT INTO message VALUES ('m2', 'o1', 0, 0, '{json.dumps(opencode_reply(output=2, at=2))}');
"""


def first_row(home):
    with closing(opencode_database(home)) as database:
        opencode_row(database, "m1", opencode_reply(output=1))
    return home / OPENCODE / "opencode.db"


@contextmanager
def writer(path, script):
    """Another process that has run the script and still has the database open."""
    command = [sys.executable, "-S", "-c", WRITER, path, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        yield process


def assert_read_without_a_trace(home, outputs):
    before = snapshot(home)
    assert turns("output_tokens") == outputs
    assert snapshot(home) == before


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(SECOND, id="idle"),
        pytest.param(f"{SECOND} BEGIN IMMEDIATE; DELETE FROM message", id="in a transaction"),
        pytest.param(f"PRAGMA locking_mode = EXCLUSIVE; {SECOND}", id="with the file to itself"),
    ],
)
def test_rows_that_are_only_in_a_live_writers_log_count(home, script):
    with writer(first_row(home), script):
        assert_read_without_a_trace(home, [1, 2])


@pytest.mark.parametrize("index_is_left", [True, False])
def test_the_log_of_a_writer_that_was_killed_counts(home, index_is_left):
    with writer(path := first_row(home), SECOND) as process:
        process.kill()
    if not index_is_left:
        os.remove(f"{path}-shm")

    assert_read_without_a_trace(home, [1, 2])


@pytest.mark.parametrize(
    ("kept", "outputs"), [([], [1]), (["-wal"], [1, 2]), (["-wal", "-shm"], [1, 2])]
)
def test_a_read_only_folder_is_read(home, open_home, kept, outputs):
    (folder := open_home / OPENCODE).mkdir(parents=True)
    with writer(path := first_row(home), SECOND):
        for suffix in ("", *kept):
            shutil.copyfile(f"{path}{suffix}", folder / f"opencode.db{suffix}")
    folder.chmod(0o555)

    with unprivileged():
        assert_read_without_a_trace(open_home, outputs)


def test_a_lock_that_is_not_given_up_is_a_named_failure(home, monkeypatch):
    monkeypatch.setattr(access, "LOCK_WAIT_SECONDS", 0.01)
    script = f"PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; {SECOND}"

    with writer(first_row(home), script):
        (fault,) = read_both_ways()[1]

    assert (fault.kind, fault.reason) == ("unreadable", "database is locked")


def test_a_refresh_reads_new_changed_and_imported_rows_and_no_others(home):
    refreshes = Refreshes()

    def outputs():
        return listed(merged([refreshes.read()])["turns"], "output_tokens")

    with closing(opencode_database(home)) as database:
        opencode_row(database, "old", opencode_reply(output=1, at=-9000))
        opencode_row(database, "a wrong clock", opencode_reply(output=2, at=-8000), updated=10**8)
        opencode_row(database, "running", opencode_reply(0, 0))
        assert outputs() == [1, 2]

        opencode_row(database, "running", opencode_reply(output=3), updated=5)
        opencode_row(database, "imported", opencode_reply(output=4, at=-99_000))
        opencode_row(database, "new", opencode_reply(output=5, at=6))
        assert set(outputs()) - {2} == {3, 4, 5}


def test_a_call_joins_its_turn_once_the_counts_are_in(home):
    call = {"type": "tool", "tool": "read", "state": {"status": "completed", "output": None}}
    refreshes = Refreshes()
    with closing(opencode_database(home)) as database:
        database.execute("INSERT INTO part VALUES ('p1', 'm1', ?)", [json.dumps(call)])
        for message in (opencode_reply(0, 0), opencode_reply(10, 5)):
            opencode_row(database, "m1", message)
            assert refreshes.read().faults == []

    tables = refreshes.tables()

    assert listed(tables["steps"], "turn_id") == listed(tables["turns"], "turn_id")


def test_a_table_needs_only_the_columns_that_hold_usage(home):
    (home / OPENCODE).mkdir(parents=True)
    undated = opencode_reply(output=2) | {"time": {}}
    with closing(sqlite3.connect(home / OPENCODE / "opencode.db")) as database, database:
        database.execute("CREATE TABLE session (id)")
        database.execute("CREATE TABLE message (id, data, time_created)")
        rows = [("m1", json.dumps(opencode_reply(output=1)), None)]
        rows += [("m2", json.dumps(undated), epoch_ms(0))]
        database.executemany("INSERT INTO message VALUES (?, ?, ?)", rows)

    assert turns("output_tokens") == [1, 2]


@pytest.mark.parametrize("odd", [None, -(2**63), 2**63 - 1, 1e300, "soon", b"\xff\0"])
def test_a_column_of_another_type_costs_no_turn(home, odd):
    with closing(sqlite3.connect(first_row(home))) as database, database:
        database.execute("UPDATE message SET session_id = :x, time_updated = :x", {"x": odd})
        database.execute("INSERT INTO session VALUES (:x, :x, :x, :x)", {"x": odd})
        database.execute("INSERT INTO part VALUES (:x, 'm1', :x)", {"x": odd})
        database.execute("INSERT INTO message VALUES ('m2', :x, 0, 0, :x)", {"x": odd})
    refreshes = Refreshes()
    refreshes.read()

    assert named(refreshes.read().faults) == [("damaged", "opencode.db", 2)]
    assert listed(refreshes.tables()["turns"], "output_tokens") == [1]


@pytest.mark.parametrize("table", ["part", "session", "session_message"])
def test_a_corrupt_table_costs_only_its_own_rows(home, table):
    with closing(sqlite3.connect(path := first_row(home))) as database:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE tbl_name = ?"
        pages = database.execute(query, [table]).fetchall()
    with path.open("r+b") as stream:
        for page, size in pages:
            stream.seek((page - 1) * size)
            stream.write(b"\xff" * size)

    tables, faults = read_both_ways()

    assert listed(tables["turns"], "output_tokens") == [1]
    assert named(faults) == [("unreadable", "opencode.db", 1)]


@pytest.mark.parametrize("kept", [10, 100, 5000])
def test_a_cut_database_is_named(home, kept):
    os.truncate(first_row(home), kept)

    assert named(read_both_ways()[1]) == [("unreadable", "opencode.db", 1)]


def test_random_damage_to_a_database_never_raises(home):
    truth = install(CAPTURES / "opencode-1.19.5-resumed-in-2.2.5", home)
    path, chance = home / OPENCODE / "opencode.db", random.Random(1)
    whole, batches = path.read_bytes(), []
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(40):  # a page's first bytes say where its rows are
            page = chance.randrange(0, len(whole), 4096)
            damaged[page + chance.randrange(chance.choice([24, 4096, 4096, 4096]))] ^= 0x90
        path.write_bytes(damaged)
        batches.append(Refreshes().read())

    assert {fault.kind for batch in batches for fault in batch.faults} == {"damaged", "unreadable"}
    assert len(merged(batches)["turns"]) >= truth["total"]["turns"]
