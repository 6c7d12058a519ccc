"""opencode: a tree of JSON files, then SQLite in two layouts. Upgrades leave all three."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from .agent import Position
from .lines import decode_document, decoder, file_stem, read_document
from .opencode_database import Database, opened
from .opencode_messages import Body, Message, Part, Session, Times, add_message
from .rows import END_OF_TIME, Rows


class SessionFile(msgspec.Struct):
    time: Times = Times()
    parentID: str | None = None
    directory: str | None = None


class Stored(NamedTuple):
    message: Message
    id: str
    body: bytes | None  # 2.x keeps a message's parts in its own row


T = TypeVar("T")
FindSession = Callable[[str], Session | None]
MESSAGE, PART, BODY, SESSION = decoder(Message), decoder(Part), decoder(Body), decoder(SessionFile)
OVERLAP_MS = 600_000  # two clients' writes do not commit in the order of their clocks
# SQLite lets any column hold any type, hence the casts.
CREATED = f"CASE WHEN time_created BETWEEN 0 AND {END_OF_TIME - 1} THEN time_created | 0 END"
SESSIONS = f"""
    SELECT CAST(id AS TEXT), CAST(parent_id AS TEXT), CAST(directory AS TEXT), {CREATED}
    FROM {{table}} WHERE id IS NOT NULL
"""
# An import adds rows with old times, so a new row counts as changed too.
CHANGED = f"""
    SELECT CAST(type AS TEXT), id, CAST(session_id AS TEXT), CAST(data AS BLOB), {CREATED},
           max(0, ifnull(time_created | 0, 0), ifnull(time_updated | 0, 0)) AS changed, row
    FROM {{table}} AS m
    WHERE (changed >= :window OR changed = 0) AND (changed >= :since OR row > :last) {{{{only}}}}
"""
ONLY = "AND session_id IN (SELECT value FROM json_each(:sessions))"
# A migrated row, or a fork's copy of one, has lost the total that tells if output holds reasoning.
NOT_MIGRATED = """
    AND type IN ('user', 'assistant', 'compaction')
    AND (id IN (SELECT id FROM {message})
         OR time_created IN (SELECT time_created FROM {message})
            AND time_created < (SELECT time_created FROM {session_v2} WHERE id = m.session_id)
        ) IS NOT TRUE
"""
MESSAGES = {
    "message": CHANGED.format(table="{message}") + "ORDER BY row",
    "session_message": CHANGED.format(table="{session_message}") + NOT_MIGRATED + "ORDER BY row",
}
PARTS = "SELECT CAST(data AS BLOB) FROM {part} WHERE message_id = :id ORDER BY id"
Seen = dict[str, tuple[int, int]]  # for each table, its last row's time of change, and that row


def read_database(rows: Rows, start: Position, only: str | None = None) -> Position:
    """Read what changed since `start`, in every session or in one and its subagents."""
    inode = os.stat(rows.path).st_ino
    same_file = start.state and start.fingerprint == inode
    seen: Seen = msgspec.msgpack.decode(start.state, type=Seen) if same_file else {}
    with opened(rows.path) as database:
        sessions = {
            row[0]: Session(*row)
            for table in ("{session_v2}", "{session}")
            for row in database.select(SESSIONS.format(table=table))
        }
        # A fork's copy is older than its session. It waits, so that the original is met first.
        copies: list[tuple[int, Stored]] = []
        for stored in _changed(
            database, seen, rows, _family(only, sessions.values()) if only else None
        ):
            session = sessions.get(stored.message.sessionID)
            if session and (stored.message.time.created or 0) < (session.created or 0):
                copies.append((session.created or 0, stored))
            else:
                _add_stored(rows, stored, database, sessions.get)
        for _, stored in sorted(copies, key=lambda copy: copy[0]):
            _add_stored(rows, stored, database, sessions.get)
    understood = any("data" in database.columns[table] for table in MESSAGES)
    return Position(0, inode, msgspec.msgpack.encode(seen), understood)


def _family(session_id: str, sessions: Iterable[Session]) -> list[str]:
    """A session and all that descend from it."""
    family, parents = [session_id], {each.id: each.parent_id for each in sessions}
    for parent in family:
        family += [child for child, of in parents.items() if of == parent and child not in family]
    return family


def _changed(
    database: Database, seen: Seen, rows: Rows, only: list[str] | None
) -> Iterator[Stored]:
    """The messages that are new or changed. `seen` moves on with them."""
    wanted = {"window": rows.since, "sessions": msgspec.json.encode(only).decode()}
    for table, query in MESSAGES.items():
        changed, last = seen.get(table, (0, 0))
        narrowed = query.replace("{only}", ONLY if only else "")
        found = database.select(narrowed, **wanted, since=changed - OVERLAP_MS, last=last)
        for role, message_id, session_id, data, created, changed, last in found:
            seen[table] = changed, last
            if message := decode_document(data or b"", MESSAGE, rows):
                message.role = role or message.role
                message.sessionID = session_id or message.sessionID
                if message.time.created is None:
                    message.time = Times(created, message.time.completed)
                yield Stored(message, message_id, data if table == "session_message" else None)


def _add_stored(rows: Rows, stored: Stored, database: Database, find: FindSession) -> None:
    parts: list[Part] = []
    if rows.activity and stored.body:
        body = decode_document(stored.body, BODY, rows) or Body()
        parts = [Part("text", body.text), *body.content]
    elif rows.activity:
        found = database.select(PARTS, id=stored.id)
        parts = [part for (data,) in found if (part := decode_document(data or b"", PART, rows))]
    _add(rows, stored.message, parts, find, split_reasoning=stored.body is not None)


def read_message_file(rows: Rows) -> Position:
    path, storage = Path(rows.path), Path(rows.root).parent
    if (message := read_document(path, MESSAGE, rows)) is None:
        return Position()
    if storage not in rows.memo:
        rows.memo[storage] = {file.stem: file for file in storage.glob("session/*/*.json")}

    def session(session_id: str) -> Session | None:
        found = rows.memo[storage].get(session_id)
        if isinstance(found, Path):
            file = _side_file(found, SESSION, rows)
            found = file and Session(session_id, file.parentID, file.directory, file.time.created)
            rows.memo[storage][session_id] = found
        return found

    files = sorted((storage / "part" / path.stem).glob("*.json")) if rows.activity else ()
    parts = [part for file in files if (part := _side_file(file, PART, rows))]
    message.sessionID = message.sessionID or file_stem(path.parent)
    _add(rows, message, parts, session, split_reasoning=False)
    return Position(understood=message.role is not None)


def message_folders(messages: Path, session_id: str) -> list[Path]:
    """Where the oldest store has a session's messages, and those of its subagents."""
    if not session_id.isidentifier() or not os.path.isdir(messages / session_id):
        return []
    unreported = Rows(activity=False, key=b"")
    sessions = [
        Session(file.stem, found.parentID)
        for own in messages.parent.glob(f"session/*/{session_id}.json")
        for file in own.parent.glob("*.json")
        if (found := _side_file(file, SESSION, unreported))
    ]
    return [messages / each for each in _family(session_id, sessions)]


def _side_file(path: Path, shape: msgspec.json.Decoder[T], rows: Rows) -> T | None:
    """A session or a part. One that cannot be read must not cost the message's turn."""
    with suppress(OSError):
        if path.is_file():
            return read_document(path, shape, rows)
    rows.damaged += 1
    return None


def _add(
    rows: Rows, message: Message, parts: list[Part], find: FindSession, *, split_reasoning: bool
) -> None:
    if (at := message.time.created) is None or message.role is None:
        rows.damaged += 1
        return
    session_id = message.sessionID or "unknown"
    session = root = find(session_id) or Session(session_id)
    ancestors = {session_id}
    while root.parent_id and root.parent_id not in ancestors:
        ancestors.add(root.parent_id)
        root = find(root.parent_id) or Session(root.parent_id)
    add_message(rows, message, at, parts, session, root.id, split_reasoning=split_reasoning)


def read(rows: Rows, start: Position) -> Position:
    return read_database(rows, start) if rows.path == rows.root else read_message_file(rows)
