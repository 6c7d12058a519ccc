"""What is fuzzed. An input is one byte that picks a variant, then JSON Lines. Each target writes
only under the home folder, and raises on a finding."""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard

from support import CAPTURES, NOW, ROOT
from tokenops.cli.main import HOOKS
from tokenops.guards import clients, statusline
from tokenops.pipelines.discovery import find_files
from tokenops.pipelines.extract import Job, Wanted, read_batch
from tokenops.pipelines.frames import gather
from tokenops.pipelines.readers.opencode_database import COLUMNS
from tokenops.pipelines.readers.registry import SOURCES
from tokenops.pipelines.readers.rows import TABLES, Turn
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.settings import epoch, notes, paths, snapshot
from tokenops.settings.config import config_path
from tokenops.transforms.contracts.base import contract_of

FRAMES_ONE_IN = 50  # Polars and the contracts cost as much as a hundred reads
CLIENTS = ("claude-code", "claude-code", "codex", "cursor", "opencode")
CONFIG = """
timezone: Europe/Berlin
storage: {background_refresh: false}
coach: {verbosity: verbose, powers: {waste: autonomous, models: ask}}
model_policy: {deny: ["*haiku*"]}
boundaries:
  - {name: a, action: continue, when: {session_cost_usd: ">= 2"}, require: ask, stage: enforce}
  - {name: b, action: subagent_model, when: {model_tier: "> sonnet"}, require: deny, stage: enforce}
  - {name: c, action: continue, when: {agent_id: "== a*"}, require: ask, stage: enforce}
  - {name: d, action: continue, when: {plan_left_pct: "< 50"}, require: ask}
"""
COMMANDS = (
    "cat calc.py",
    "cd ~/.tokenops && sudo -u me env A=1 rm -rf hooks > /tmp/x 2>&1",
    "bash -c 'echo $(tokenops approve x) | tee \"$HOME/.config/tokenops/config.yaml\"'",
    "python - <<'END'\nprint(`id`)\nEND\nsed -i s/a/b/ ~/.claude/{a,settings}.json",
)


class Target(NamedTuple):
    run: Callable[[int, bytes], None]
    variants: int
    seeds: Callable[[], Iterable[list[bytes]]]
    code: str = "guards/*.py"  # its strings and field names are the mutator's dictionary


def prepare_home():
    write(config_path(), CONFIG.encode())
    write(Path.home() / "calc.py", b"def add(a, b):\n    return a - b\n")


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zstandard.compress(data) if path.suffix == ".zst" else data)


def clear(*folders):
    for folder in folders:
        shutil.rmtree(Path.home() / folder, ignore_errors=True)


def read(harness, *, to_frames, unjudged=()):
    """Usage alone and everything give the same turns, and the tables keep their contracts."""
    jobs = [Job(file, "a1") for file in find_files([SOURCES[harness]])[0]]
    usage, everything = (read_batch(jobs, Wanted(activity, b"key")) for activity in (False, True))
    assert counted(usage, unjudged) == counted(everything, unjudged)
    read_batch([Job(file, "a1", at) for file, at in everything.positions], Wanted(True, b"key"))
    if to_frames:
        for name, rows in gather([everything], TABLES, "m1").tables.items():
            table = rows.collect()
            if name in everything.tables and harness != "tokenops":  # its writers answer for them
                contract_of(name).validate(table)


def counted(batch, unjudged):
    columns = msgspec.msgpack.decode(batch.tables.get("turns", b"\x90"))
    named = dict(zip(Turn.__struct_fields__, columns, strict=False))
    return {name: column for name, column in named.items() if name not in ("scope", *unjudged)}


def files(harness, names, variant, data):
    clear(names[0].partition("/")[0])
    write(Path.home() / names[variant], data)
    # A response with no requestRef is taken for that of a version which writes no routes.
    old = harness == "claude-code" and data.count(b'"usage"') > data.count(b'"requestRef"')
    unjudged = ("route", "credential") if old else ()
    read(harness, to_frames=zlib.crc32(data) % FRAMES_ONE_IN == 0, unjudged=unjudged)


def opencode(variant, data):
    """Each line is a row that names its table. It goes into the database, or the older tree."""
    clear(".local")
    store = paths.opencode_dir()
    store.mkdir(parents=True)
    with closing(sqlite3.connect(store / "opencode.db", isolation_level=None)) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN")
        for table, columns in COLUMNS.items():
            database.execute(f"CREATE TABLE {table} ({columns.replace(' ', ', ')})")
        for row in map(notes.parsed, data.splitlines()):
            with suppress(ValueError, OverflowError, OSError, RecursionError):
                if (table := str(row.get("table"))) in COLUMNS:
                    put_file(store, table, row) if variant else put_row(database, table, row)
        database.execute("COMMIT")
    read("opencode", to_frames=zlib.crc32(data) % FRAMES_ONE_IN == 0)


def put_row(database, table, row):
    values = map(row.get, COLUMNS[table].split())
    values = [json.dumps(each) if isinstance(each, dict | list) else each for each in values]
    database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


def put_file(store, table, row):
    folder, name = (str(row.get(key)) for key in ("message_id", "id"))
    if (folder + name).isidentifier():
        path = store / "storage" / table / folder / f"{name}.json"
        write(path, json.dumps(row.get("data", row)).encode())


def hook(command, variant, data):
    """Each line is a call, so that one meets the state of those before. Its rows must be sound."""
    clear(".tokenops/hooks", ".tokenops/coach", ".tokenops/spool", ".tokenops/statusline")
    config = snapshot.current(epoch.seconds()) or write_snapshot()
    for line in data.splitlines():
        if command == "statusline":
            statusline._ours(line, write_snapshot)
        elif b"hook_event_name" not in line:
            with open("talk.jsonl", "ab") as transcript:
                transcript.write(line + b"\n")
        elif call := clients.read_call(CLIENTS[variant], line):
            module = import_module(f"tokenops.{HOOKS[command]}")
            said = clients.render(call, module.respond(call, config, {"budget": "0.001"}))
            assert b"could not check its boundaries" not in said
    Path("talk.jsonl").unlink(missing_ok=True)
    spooled = [Job(file, "a1") for file in find_files([SOURCES["tokenops"]])[0]]
    assert read_batch(spooled, Wanted(True, b"key")).faults == []


def short(value):
    """Long text slows every run, and reaches no other branch."""
    if isinstance(value, dict):
        return {key: short(each) for key, each in value.items()}
    if isinstance(value, list):
        return [short(each) for each in value[:12]]
    return value[:300] if isinstance(value, str) else value


def in_runs(records, length=6):
    """The first record, which is often a header, before each run of the others."""
    lines = [json.dumps(short(record)).encode() for record in records]
    return [lines[:1] + lines[at : at + length] for at in range(1, max(2, len(lines)), length)]


def captured(agent):
    for path in sorted(CAPTURES.glob(f"{agent}-*/home/**/*.json*")):
        if path.suffix in (".jsonl", ".record"):
            yield from in_runs(map(json.loads, path.read_bytes().splitlines()))
        elif path.name.startswith("session-"):
            yield from in_runs([json.loads(path.read_bytes())])


def stored_by_opencode():
    for path in sorted(CAPTURES.glob("opencode-*/home/**/*.db")):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            database.row_factory = sqlite3.Row
            tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
            rows = [
                {key: row[key] for key in COLUMNS[table].split() if key in dict(row)}
                | {"table": table}
                for table in sorted(tables & set(COLUMNS))
                for row in database.execute(f"SELECT * FROM {table}")
            ]
        rows = [row | {"data": json.loads(row.get("data", "{}"))} for row in rows]
        yield from in_runs(sorted(rows, key=lambda row: row.get("message_id", row["id"])))


def spooled_rows():
    examples = {str: "a", int: 7, bool: True}
    for table, shape in TABLES.items():
        row = {field.name: examples.get(field.type) for field in msgspec.structs.fields(shape)}
        row |= {"type": table, "at": int(NOW.timestamp() * 1000), "session_id": "s1"}
        row |= {"stage": "act", "kind": "limit", "detail": "{}", "evidence": "{}"}
        yield [json.dumps(row).encode()]


def payloads(pattern):
    here = {"session_id": "s1", "cwd": ".", "transcript_path": "talk.jsonl"}
    for path in sorted(ROOT.glob(f"fixtures/payloads/*/{pattern}.json")):
        given = json.loads(path.read_text().replace("/home/dev/code/app/", "")) | here
        yield json.dumps(given).encode()
        if given.get("tool_name") == "Bash":
            for command in COMMANDS:
                yield json.dumps(given | {"tool_input": {"command": command}}).encode()


def calls(*patterns):
    for pattern in patterns:
        yield from ([line] * 2 for line in payloads(pattern))
    yield [next(payloads(pattern)) for pattern in patterns * 2]


def turn_ends():
    for agent in ("claude-code", "codex"):
        for lines in list(captured(agent))[::8]:
            yield [*lines[:4], next(payloads("Stop")), *lines[4:], *payloads("Stop")]
    yield [b'{"hook_event_name": "stop", "conversation_id": "c", "generation_id": "g", '
           b'"model": "claude-sonnet-5", "input_tokens": 9000, "output_tokens": 90, '
           b'"cache_read_tokens": 10, "cache_write_tokens": 10}']  # fmt: skip


def reader(harness, *names, seeds=None):
    code = f"pipelines/readers/{'rows' if seeds else harness.replace('-', '_')}*.py"
    seeds = seeds or partial(captured, harness)
    return Target(partial(files, harness, names), len(names), seeds, code)


def guard(command, *patterns):
    return Target(partial(hook, command), len(CLIENTS), partial(calls, *patterns))


TARGETS = {
    "claude-code": reader(
        "claude-code",
        ".claude/projects/p/s.jsonl",
        ".claude/projects/p/s/subagents/agent-a.jsonl",
        ".claude/projects/p/s/subagents/model-calls/calls.jsonl.record",
    ),
    "codex": reader("codex", ".codex/sessions/r.jsonl", ".codex/sessions/r.jsonl.zst"),
    "opencode": Target(opencode, 2, stored_by_opencode, "pipelines/readers/opencode*.py"),
    "gemini-cli": reader(
        "gemini-cli", ".gemini/tmp/p/chats/session-a.jsonl", ".gemini/tmp/p/chats/session-a.json"
    ),
    "pi": reader("pi", ".pi/agent/sessions/p/s.jsonl"),
    "spool": reader("tokenops", ".tokenops/spool/day.jsonl", seeds=spooled_rows),
    "statusline": Target(partial(hook, "statusline"), 1, partial(calls, "*tatusLine*")),
    "read-guard": guard("read-guard", "PreToolUse-Read", "PostToolUse*", "Pre*", "Session*"),
    "route-guard": guard("route-guard", "UserPrompt*", "PreToolUse-Agent*", "Session*"),
    "boundary-guard": guard("boundary-guard", "PreToolUse*"),
    "coach-hook": Target(partial(hook, "coach-hook"), len(CLIENTS), turn_ends),
}
