"""opencode: a tree of JSON files, then SQLite in two layouts. Upgrades leave all three."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import msgspec

from ...settings import paths
from .agent import Agent, Position
from .lines import decode_document, decoder
from .opencode_messages import Body, Message, Part, Session, Times, add_message
from .rows import Rows

MESSAGE, PART, BODY = decoder(Message), decoder(Part), decoder(Body)
LOCK_WAIT_SECONDS = 2
OVERLAP_MS = 600_000  # two clients' writes do not commit in the order of their clocks
# An import adds rows with old times, so a new row counts as changed too.
CHANGED = """
    SELECT {role}, id, session_id, CAST(data AS BLOB), time_updated, rowid FROM {table} AS m
    WHERE max(time_created, time_updated) >= :window AND (time_updated >= :since OR rowid > :last)
"""
PARTS = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
SPOKEN = "AND type IN ('user', 'assistant', 'compaction')"
# A migrated row, or a fork's copy of one, has lost the total that tells if output holds reasoning.
NOT_MIGRATED = """
    AND id NOT IN (SELECT id FROM message)
    AND NOT (time_created IN (SELECT time_created FROM message)
             AND time_created < (SELECT time_created FROM session_v2 WHERE id = m.session_id))
"""
Seen = dict[str, tuple[int, int]]  # for each table, the newest change and the last row


def read_database(rows: Rows, start: Position) -> Position:
    """Read what changed, in one transaction. Nothing is written."""
    inode = os.stat(rows.path).st_ino
    same_file = start.state and start.fingerprint == inode
    seen: Seen = msgspec.msgpack.decode(start.state, type=Seen) if same_file else {}
    with closing(_connect(rows.path)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("BEGIN")
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        sessions = {
            row[0]: Session(*row)
            for table in ("session_v2", "session")
            if table in tables
            for row in database.execute(
                f"SELECT id, parent_id, directory, time_created FROM {table}"
            )
        }
        for table, query in _queries(tables).items():
            newest, last = seen.get(table, (0, 0))
            bounds = {"window": rows.since, "since": newest - OVERLAP_MS, "last": last}
            for role, message_id, session_id, data, updated, rowid in database.execute(
                query, bounds
            ):
                seen[table] = newest, last = max(newest, updated), max(last, rowid)
                if (message := decode_document(data or b"", MESSAGE, rows)) is None:
                    continue
                message.role, parts = role or message.role, []
                if rows.activity and role:
                    body = decode_document(data, BODY, rows) or Body()
                    parts = [Part("text", body.text), *body.content]
                elif rows.activity and "part" in tables:
                    parts = _parts(
                        (part for (part,) in database.execute(PARTS, [message_id])), rows
                    )
                _add(rows, message, parts, session_id, sessions.get, split_reasoning=bool(role))
    return Position(0, inode, msgspec.msgpack.encode(seen), understood=bool(_queries(tables)))


def _queries(tables: set[str]) -> dict[str, str]:
    second = CHANGED.format(role="type", table="session_message") + SPOKEN
    queries = {
        "message": CHANGED.format(role="NULL", table="message"),
        "session_message": second + (NOT_MIGRATED if {"message", "session_v2"} <= tables else ""),
    }
    return {table: query for table, query in queries.items() if table in tables}


def _connect(path: str) -> sqlite3.Connection:
    # Without `immutable`, SQLite makes side files even to read; with it, it ignores the log.
    logs = (Path(os.path.realpath(path) + suffix) for suffix in ("-wal", "-journal"))
    has_log = any(log.exists() and log.stat().st_size for log in logs)
    uri = f"{Path(path).as_uri()}?mode=ro{'' if has_log else '&immutable=1'}"
    return sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS)


class SessionFile(msgspec.Struct):
    id: str
    time: Times
    parentID: str | None = None
    directory: str | None = None


def read_message_file(rows: Rows) -> Position:
    path = Path(rows.path)
    storage = path.parents[2]
    if (message := decode_document(path.read_bytes(), MESSAGE, rows)) is None:
        return Position()
    if storage not in rows.memo:
        rows.memo[storage] = {file.stem: file for file in storage.glob("session/*/*.json")}

    def session(session_id: str) -> Session | None:
        found = rows.memo[storage].get(session_id)
        if isinstance(found, Path):
            file = decode_document(found.read_bytes(), decoder(SessionFile), rows)
            found = file and Session(file.id, file.parentID, file.directory, file.time.created)
            rows.memo[storage][session_id] = found
        return found

    files = sorted((storage / "part" / path.stem).glob("*.json")) if rows.activity else ()
    parts = _parts((file.read_bytes() for file in files), rows)
    session_id = message.sessionID or path.parent.name
    _add(rows, message, parts, session_id, session, split_reasoning=False)
    return Position(understood=message.role is not None)


def _parts(documents: Iterable[bytes], rows: Rows) -> list[Part]:
    return [part for data in documents if (part := decode_document(data, PART, rows))]


def _add(
    rows: Rows,
    message: Message,
    parts: list[Part],
    session_id: str,
    find: Callable[[str], Session | None],
    *,
    split_reasoning: bool,
) -> None:
    session = root = find(session_id) or Session(session_id)
    ancestors = {session_id}
    while root.parent_id and root.parent_id not in ancestors:
        ancestors.add(root.parent_id)
        root = find(root.parent_id) or Session(root.parent_id)
    add_message(rows, message, parts, session, root.id, split_reasoning=split_reasoning)


def roots() -> list[Path]:
    folder, chosen = paths.opencode_dir(), os.environ.get("OPENCODE_DB")
    return [
        folder / os.path.expanduser(chosen or "opencode.db"),
        *sorted(folder.glob("opencode*.db")),  # other release channels keep their own
        folder / "storage/message",
    ]


def read(rows: Rows, start: Position) -> Position:
    return read_message_file(rows) if rows.path.endswith(".json") else read_database(rows, start)


AGENT = Agent(
    harness="opencode",
    label="opencode",
    source="opencode",
    roots=roots,
    pattern=r"\.json$",
    read=read,
    sidecar="-wal",
)
