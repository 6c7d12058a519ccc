"""Each agent's records, with as few fields as a reader needs, and the files that hold them.

A time is a datetime, or a number of seconds after `START`.
"""

import json
import sqlite3
from datetime import datetime, timedelta

from support import HOUR, NOW

START = NOW - HOUR
CLAUDE = ".claude/projects/-work-shop"
CODEX = ".codex/sessions/2027/01/03"
GEMINI = ".gemini/tmp/shop/chats"
PI = ".pi/agent/sessions/--work-shop--"
OPENCODE = ".local/share/opencode"


def moment(at):
    return at if isinstance(at, datetime) else START + timedelta(seconds=at)


def stamp(at):
    return moment(at).isoformat().replace("+00:00", "Z")


def epoch_ms(at):
    return round(moment(at).timestamp() * 1000)


def encode(*records):
    """JSON Lines. Bytes are taken as they are, with no newline added."""
    return b"".join(r if isinstance(r, bytes) else json.dumps(r).encode() + b"\n" for r in records)


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(*records))
    return path


def append(path, *records):
    with path.open("ab") as stream:
        stream.write(encode(*records))


def claude_line(kind, at=0, session="s1", **fields):
    line = {"type": kind, "timestamp": stamp(at), "sessionId": session, "cwd": "/work/shop"}
    return line | fields


def claude_reply(
    id, input=10, output=5, *, model="claude-opus-5-6", usage=None, content=(), **line
):
    counts = {"input_tokens": input, "output_tokens": output} | (usage or {})
    message = {"id": id, "model": model, "content": list(content), "usage": counts}
    return claude_line("assistant", message=message, **line)


def claude_call(id, tool, arguments, **line):
    """A response that calls one tool. Both have this id."""
    call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    return claude_reply(id, content=[call], **line)


def claude_prompt(content, **line):
    return claude_line("user", message={"role": "user", "content": content}, **line)


def claude_result(id, output, is_error=False, **line):
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}
    return claude_prompt([result], **line)


def codex_line(kind, at=0, **payload):
    return {"timestamp": stamp(at), "type": kind, "payload": payload}


def codex_meta(id, at=0, **payload):
    return codex_line("session_meta", at, id=id, cwd="/work/shop", **payload)


def codex_context(model, at=0, **payload):
    return codex_line("turn_context", at, model=model, **payload)


def codex_usage(tokens):
    """A number of tokens as nine tenths input and one tenth output. Anything else is kept."""
    if not isinstance(tokens, int):
        return tokens
    output = tokens // 10
    return {"input_tokens": tokens - output, "output_tokens": output, "total_tokens": tokens}


def codex_count(total, last, at=0, **payload):
    info = {"total_token_usage": codex_usage(total), "last_token_usage": codex_usage(last)}
    return codex_line("event_msg", at, type="token_count", info=info, **payload)


def codex_record(id, tokens, at=0, **payload):
    usage = codex_usage(tokens)
    return codex_line("token_usage_record", at, response_id=id, usage=usage, **payload)


def gemini_header(session="g1", at=0, **fields):
    return {"sessionId": session, "startTime": stamp(at)} | fields


def gemini_prompt(id, content, at=0):
    return {"id": id, "timestamp": stamp(at), "type": "user", "content": content}


def gemini_reply(id, input=10, output=5, *, at=0, model="gemini-2.5-pro", **tokens):
    line = {"id": id, "timestamp": stamp(at), "type": "gemini", "model": model}
    return line | {"tokens": {"input": input, "output": output} | tokens}


def pi_header(session="p1", at=0, **fields):
    return {"type": "session", "id": session, "timestamp": stamp(at), "cwd": "/work/shop"} | fields


def pi_reply(id, input=10, output=5, *, at=0, model="claude-opus-5-6", **message):
    message |= {"role": "assistant", "model": model, "usage": {"input": input, "output": output}}
    return {"type": "message", "id": id, "timestamp": stamp(at), "message": message}


def opencode_reply(input=10, output=5, *, at=0, model="glm-4.6", **tokens):
    """A 1.x message."""
    return {
        "role": "assistant",
        "time": {"created": epoch_ms(at)},
        "modelID": model,
        "providerID": "zai",
        "tokens": {"input": input, "output": output} | tokens,
    }


def opencode_v2(reply):
    """The same message as 2.x stores it."""
    tokens = {name: count for name, count in reply["tokens"].items() if name != "total"}
    model = {"id": reply["modelID"], "providerID": reply["providerID"]}
    return {"time": reply["time"], "model": model, "tokens": tokens}


def opencode_file(home, id, message, session="o1"):
    return write(home / OPENCODE / f"storage/message/{session}/{id}.json", message)


def opencode_database(home, name="opencode.db"):
    """A connection to a new database with both versions' tables. The caller closes it."""
    (home / OPENCODE).mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(home / OPENCODE / name, isolation_level=None)
    session = "(id PRIMARY KEY, parent_id, directory, time_created)"
    message = "id PRIMARY KEY, session_id, time_created, time_updated, data"
    database.executescript(f"""
        PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
        CREATE TABLE session {session}; CREATE TABLE session_v2 {session};
        CREATE TABLE message ({message}); CREATE TABLE session_message ({message}, type);
        CREATE TABLE part (id PRIMARY KEY, message_id, data);
    """)
    return database


def opencode_session(database, id, at=0, parent=None):
    for table in ("session", "session_v2"):
        row = (id, parent, "/work/shop", epoch_ms(at))
        database.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", row)


def opencode_row(database, id, message, session="o1", updated=None):
    """Insert or update a message, in the table of its version."""
    created = message["time"]["created"]
    row = [id, session, created, created if updated is None else epoch_ms(updated)]
    row += [json.dumps(message)] if "role" in message else [json.dumps(message), "assistant"]
    database.execute(
        f"INSERT INTO {'message' if 'role' in message else 'session_message'}"
        f" VALUES ({', '.join('?' * len(row))}) ON CONFLICT (id)"
        " DO UPDATE SET data = excluded.data, time_updated = excluded.time_updated",
        row,
    )
