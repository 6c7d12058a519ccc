"""Opening opencode's SQLite file without changing a byte of it, or adding a file beside it."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

LOCK_WAIT_SECONDS = 2
# All that is read. Other tables hold secrets.
COLUMNS = {
    "session": "id parent_id directory time_created",
    "session_v2": "id parent_id directory time_created",
    "message": "id session_id type data time_created time_updated",
    "session_message": "id session_id type data time_created time_updated",
    "part": "id message_id data",
}


class Database:
    """Queries name tables as `{message}`. One that is missing is empty, and a column null."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.failure: sqlite3.Error | None = None
        self.columns = {
            table: {row[1] for row in connection.execute(f"PRAGMA table_info({table})")}
            for table in COLUMNS
        }
        self.tables = {table: self._as_expected(table) for table in COLUMNS}

    def _as_expected(self, table: str) -> str:
        has = self.columns[table]
        listed = ", ".join(c if c in has else f"NULL AS {c}" for c in COLUMNS[table].split())
        source = f"rowid AS row FROM {table}" if has else "0 AS row WHERE 0"
        return f"(SELECT {listed}, {source})"

    def select(self, query: str, **values: object) -> Iterator[Any]:
        """A corrupt page ends this query alone, and is raised when the others are done."""
        try:
            yield from self.connection.execute(query.format(**self.tables), values)
        except sqlite3.DatabaseError as error:
            self.failure = error


@contextmanager
def opened(path: str) -> Generator[Database]:
    """The database as it stands at one moment."""
    with ExitStack() as stack:
        uri = _uri(os.path.realpath(path), stack)
        connection = sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS)
        stack.enter_context(closing(connection))
        connection.text_factory = lambda text: text.decode(errors="replace")
        try:
            connection.execute("BEGIN")
            yield (database := Database(connection))
        except UnicodeDecodeError as error:  # SQLite's message quotes the corrupt bytes
            raise sqlite3.DatabaseError("malformed database schema") from error
    if database.failure:
        raise database.failure


def _uri(path: str, stack: ExitStack) -> str:
    logs = (f"{path}-wal", f"{path}-journal")
    wal, journal = (os.path.isfile(log) and os.path.getsize(log) for log in logs)
    if not (wal or journal):  # else SQLite makes side files even to read
        return f"{Path(path).as_uri()}?mode=ro&immutable=1"
    if wal and not os.path.isfile(f"{path}-shm"):
        # As after a restore from backup. SQLite must make the log's index, so it gets a copy.
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "opencode.db")
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        return f"{copy.as_uri()}?mode=ro"
    return f"{Path(path).as_uri()}?mode=ro&readonly_shm=1"
