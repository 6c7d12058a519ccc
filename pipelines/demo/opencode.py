"""A session as opencode 2 stores it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from .files import Record, stamp
from .work import Session

TOOLS = {"search": "grep"}
NAMES = {"file_path": "path", "old_string": "oldString", "new_string": "newString"}
SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS session_v2 (id text PRIMARY KEY, parent_id text, directory text,
        title text, version text, time_created integer, time_updated integer);
    CREATE TABLE IF NOT EXISTS session_message (id text PRIMARY KEY, session_id text, type text,
        seq integer, time_created integer, time_updated integer, data text);
"""


def write(home: Path, session: Session) -> int:
    path, name = home / ".local/share/opencode/opencode.db", f"ses_{session.id.replace('-', '')}"
    path.parent.mkdir(parents=True, exist_ok=True)
    first, last = session.prompts[0], session.prompts[-1]
    header = (name, None, str(session.directory), first.text, "2.2.5", first.at, last.ended)
    rows = [
        (f"msg_{key}", name, role, seq, at, at, msgspec.json.encode(data).decode())
        for seq, (key, role, at, data) in enumerate(_messages(session))
    ]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        database.execute("INSERT INTO session_v2 VALUES (?, ?, ?, ?, ?, ?, ?)", header)
        database.executemany("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    stamp(path, session)
    return sum(len(row[-1]) for row in rows)


def _messages(session: Session) -> Iterator[tuple[str, str, int, Record]]:
    model = {"id": session.model, "providerID": "openai", "variant": session.effort}
    for prompt in session.prompts:
        yield prompt.id, "user", prompt.at, {"time": {"created": prompt.at}, "text": prompt.text}
        for turn in prompt.turns:
            content: list[Record] = [{"type": "text", "text": turn.text}] if turn.text else []
            for call in turn.calls:
                state: Record = {"status": "completed", "input": call.spelled(**NAMES)}
                state |= {"content": [{"type": "text", "text": call.result}]}
                state |= {"metadata": {"exit": int(call.failed)}}
                tool = TOOLS.get(call.kind, call.kind)
                content.append({"type": "tool", "id": call.id, "name": tool, "state": state})
            tokens: Record = {"input": turn.input, "output": turn.output - turn.reasoning}
            cache = {"read": turn.cache_read, "write": turn.cache_write}
            tokens |= {"reasoning": turn.reasoning, "cache": cache}
            data = {"time": {"created": turn.at}, "model": model, "content": content}
            yield turn.id, "assistant", turn.at, data | {"tokens": tokens}
