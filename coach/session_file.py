"""Each session's small SQLite file.

It holds every turn by id, because a response can be written again much later, and it takes cursors
and turns in one transaction, because hooks run at once.
"""

import os
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager

from ..guards import state
from ..guards.calls import Call
from ..settings import notes, places

KEPT = 256
FORMAT = 2  # raise it when the tables change
SCHEMA = """
    PRAGMA synchronous = OFF;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, version, position);
    CREATE TABLE IF NOT EXISTS turns (id UNIQUE, at, main, model, output, context, usd, tier);
    CREATE INDEX IF NOT EXISTS in_order ON turns (at) WHERE main;
    CREATE TABLE IF NOT EXISTS totals AS SELECT 0 AS turns, 0 AS priced, 0.0 AS usd;
    CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON turns BEGIN
        UPDATE totals SET
            turns = turns + 1, priced = priced + (new.usd NOTNULL), usd = usd + ifnull(new.usd, 0);
    END;
    CREATE TRIGGER IF NOT EXISTS repriced AFTER UPDATE ON turns WHEN new.usd IS NOT old.usd BEGIN
        UPDATE totals SET
            priced = priced + (new.usd NOTNULL) - (old.usd NOTNULL),
            usd = usd + ifnull(new.usd, 0) - ifnull(old.usd, 0);
    END;
"""


class Damaged(Exception):
    """The session's file could not be read and is gone, so a second try starts afresh."""


@contextmanager
def opened(call: Call) -> Generator[sqlite3.Connection]:
    """What was read is kept if the block ends well. A damaged file is made again."""
    name = notes.digest(FORMAT, call.client, call.session)
    path = places.data("coach", "sessions", f"{name}.db")
    if not os.path.exists(path):
        notes.make_room(os.path.dirname(path), KEPT)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    try:
        with closing(
            sqlite3.connect(path, timeout=state.PATIENCE_SECONDS, isolation_level=None)
        ) as database:
            database.executescript(SCHEMA)
            yield database
            database.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        os.unlink(path)
        raise Damaged from error
