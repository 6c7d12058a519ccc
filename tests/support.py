"""What tests share: the clock, captures, the command line and hand-made frames."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import msgspec
import polars as pl
import pytest

from tokenops.cli import app
from tokenops.pipelines.frames import id_column, schema
from tokenops.pipelines.readers.rows import TABLES
from tokenops.pipelines.runner import Run
from tokenops.pipelines.transcripts import from_transcripts
from tokenops.settings.clock import last_days

ROOT = Path(__file__).parents[1]
CAPTURES = ROOT / "fixtures/captures"
NOW = datetime(2027, 1, 3, 12, tzinfo=UTC)
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
COMMAND = [sys.executable, "-P", "-m", "tokenops.cli"]
# The entry point takes these before Typer loads, or they change the process that runs them.
OWN_PROCESS = re.compile(
    r"statusline$|\w+-guard|coach-hook|fmt .*-- |start$|serve$|menubar$|refresh --background"
)


def install(capture, home):
    """Copy a capture's files into the home, and return its true totals."""
    shutil.copytree(capture / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder in (home, *filter(Path.is_dir, home.rglob("*"))):
        folder.chmod(0o755)
    return json.loads((capture / "truth.json").read_text())


def tokenops(*arguments, check=True, stdin="", own_process=False, **env):
    """Run the real command.

    A new process takes half a second to import, so only a command that needs one gets it. Ask for
    `own_process` to test what is loaded, forked or logged, or a variable that is read at the start.
    """
    words = list(map(str, arguments))
    spawn = own_process or OWN_PROCESS.match(" ".join(words))
    done = (_spawned if spawn else _called)(words, stdin, env)
    assert not check or done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done


def _spawned(words, stdin, env):
    streams = {"input": stdin, "capture_output": True, "encoding": "utf-8", "errors": "replace"}
    return subprocess.run([*COMMAND, *words], env=os.environ | env, **streams)


def _called(words, stdin, env):
    typed, out, err = (_stream(text) for text in (stdin, "", ""))
    streams = {"stdin": typed, "stdout": out, "stderr": err}
    with (
        patch.dict(os.environ, env),
        patch.multiple(sys, argv=["tokenops", *words], **streams),
        pytest.raises(SystemExit) as ended,
    ):
        app.run()
    code = ended.value.code or 0
    if isinstance(code, str):  # as the interpreter treats it
        print(code, file=err)
        code = 1
    for each in (out, err):
        each.seek(0)
    return subprocess.CompletedProcess(words, code, out.read(), err.read())


def _stream(text):
    return TextIOWrapper(BytesIO(text.encode()), "utf-8", "replace", write_through=True)


def tokenops_json(*arguments, **env):
    return json.loads(tokenops(*arguments, "--json", **env).stdout)


def read_home(names=tuple(TABLES), days=3650):
    """The home's tables as data frames, and the faults met."""
    with from_transcripts(names, last_days(days)) as wait:
        tables = wait()
    return {name: rows.collect() for name, rows in tables.frames.items()}, tables.faults


_ids = itertools.count()
_EMPTY = {str: "", int: 0, bool: False}
_SCOPE = {"harness": "claude-code", "source": "claude-code-jsonl", "session_id": "s1"}
_SCOPE |= {
    "account": "a1",
    "machine": "m1",
    "file_id": "f1",
    "reader_version": 1,
    "directory": "/work/shop",
    "time": NOW - HOUR,
}


def frame(table, *rows):
    """A table from rows that give only the columns that matter to a test."""
    defaults = {
        field.name: _EMPTY.get(field.type, 0 if "tokens" in field.name else None)
        if field.required
        else field.default
        for field in msgspec.structs.fields(TABLES[table])
    }
    assert all(set(row) <= set(schema(table)) for row in rows)
    filled = [defaults | _SCOPE | {id_column(table): f"id{next(_ids):09}"} | row for row in rows]
    return pl.LazyFrame(
        [[row.get(c) for c in schema(table)] for row in filled], schema(table), orient="row"
    )


def run_of(days=7, given=None, **tables):
    """A stage run over hand-made rows: `run_of(turns=[{...}], steps=[{...}])["stage"]`."""
    frames = {name: frame(name, *tables.get(name, ())) for name in TABLES}
    return Run(frames, last_days(days), **given or {})
