"""`tokenops sql`."""

import io
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime

import msgspec
import polars as pl
import psutil
import pytest
from polars.io.plugins import register_io_source
from rich.console import Console

from support import CAPTURES, NOW, ROOT, TOKENS, install, read_home, run_of, tokenops
from tokenops.pipelines import query
from tokenops.pipelines.demo.home import demo_home
from tokenops.pipelines.readers.rows import TABLES
from tokenops.pipelines.runner import Run, stages
from tokenops.reports.answer import Context
from tokenops.reports.lake import sql
from tokenops.reports.lake.options import SqlOptions
from tokenops.reports.lake.sql_view import view
from tokenops.reports.registry import REPORTS
from tokenops.reports.spreadsheet import csv_bytes
from tokenops.reports.views.terminal import inert
from tokenops.settings.clock import last_days
from tokenops.settings.errors import TokenOpsError, UsageError


def asked(text, run=None, tz=None):
    run = run or run_of(turns=[{"model": "a"}, {"model": "a"}, {"model": "b"}])
    return sql.build(SqlOptions(text, tz=tz), Context(run, [], 0, False))


def shown(text):
    console = Console(file=io.StringIO(), width=80, markup=False)
    console.print(*view(inert(asked(text))))
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


@pytest.fixture
def demo():
    with demo_home():
        tables, _ = read_home()
        yield Run({name: rows.lazy() for name, rows in tables.items()}, last_days(40))


def test_every_documented_query_finds_rows_in_the_demo(demo):
    page = (ROOT / "docs/sql.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    queries += re.findall(r'tokenops sql "([^$"]+)"', page)
    assert len(queries) > 10
    assert [text for text in queries if not asked(text, demo).records] == []


def test_every_table_and_stage_is_a_view(demo):
    names = [row["name"] for row in asked("SHOW TABLES", demo).records]
    assert sorted(names) == sorted([*TABLES, *stages()])
    demo.keep(*stages())
    names.sort()
    counts = ", ".join(f"(SELECT count(*) FROM {name}) AS {name}" for name in names)
    assert asked(f"SELECT {counts}", demo).records == [
        {name: len(demo[name].collect()) for name in names}
    ]
    described = asked("SELECT name, column_names FROM (SHOW ALL TABLES)", demo).records
    assert {row["name"]: row["column_names"] for row in described} == {
        name: demo[name].collect_schema().names() for name in names
    }


def test_a_stage_that_others_build_on_is_computed_once():
    seen = []
    empty = run_of()["turn_commits"].collect()
    watched = pl.defer(lambda: seen.append(1) or empty, schema=empty.schema)
    result = asked("FROM unit_costs", run_of(given={"turn_commits": watched}))
    assert (result.rows.count, seen) == (4, [1])


def test_the_command_reads_every_table():
    (report,) = (report for report in REPORTS if report.command == "sql")
    assert set(report.tables) == set(TABLES)


@pytest.mark.parametrize(
    ("text", "computed"),
    [
        ("SELECT count(*) AS episodes FROM Priced_Turns", ["priced_turns"]),
        ("FROM episodes a, episodes b", ["episodes"]),
        ("DESCRIBE episodes", []),
        ("SELECT 1", []),
    ],
)
def test_only_what_a_query_reads_is_computed_and_only_once(text, computed):
    seen = []

    def watched(name):
        return pl.defer(
            lambda: seen.append(name) or pl.DataFrame({"n": [1]}), schema={"n": pl.Int64}
        )

    asked(text, run_of(given={name: watched(name) for name in stages()}))
    assert seen == computed


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("SELECT count(*) FROM turns", "a"),
        ("SELECT max(T.Cc) FROM Turns t", "a cc"),
        ("WITH s AS (SELECT bb FROM turns) SELECT 1 FROM s JOIN turns USING (bb)", "a bb"),
        ("FROM turns", "a bb cc"),
        ("SELECT count(*) FROM (SELECT DISTINCT * FROM turns)", "a bb cc"),
        ("SELECT max(COLUMNS('.')) FROM turns", "a bb cc"),
        ("SELECT #2 FROM turns", "a bb cc"),
        ("SELECT y FROM turns t(x, y)", "a bb cc"),
        ("SELECT T FROM turns t", "a bb cc"),
        ("SELECT count(DISTINCT turns) FROM turns", "a bb cc"),
        ("SELECT count(*) FROM turns x NATURAL JOIN turns y", "a bb cc"),
        ("SELECT count(*) FROM (SUMMARIZE turns)", "a bb cc"),
        ("SELECT count(*) FROM turns PIVOT (count(*) FOR a IN (1))", "a bb cc"),
        ("SELECT count(*) FROM (PIVOT turns ON a)", "a bb cc"),
        ("SELECT count(*) FROM turns x, query('FROM tur' || 'ns')", "a bb cc"),
    ],
)
def test_a_query_reads_only_the_columns_that_it_can_reach(text, read):
    turns, seen = pl.DataFrame({"a": [1, 1], "bb": [2, 3], "cc": [4, 5]}), set()

    def scan(columns, *_):
        seen.update(columns or turns.columns)
        yield turns.select(columns or turns.columns)

    asked(text, run_of(given={"turns": register_io_source(scan, schema=turns.schema)}))
    assert seen == set(read.split())


def test_a_query_of_tables_loads_no_stage(monkeypatch):
    monkeypatch.delattr(query, "stages")
    assert asked("SELECT count(*) AS episodes FROM turns").records == [{"episodes": 3}]


def test_a_misspelled_column_is_matched_to_all_of_them():
    with pytest.raises(UsageError, match='"model"'):
        asked("SELECT modle FROM turns")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("/* é */ -- note\n select count(*) n from turns;", {"n": 3}),
        ("(FROM turns SELECT max(model) m)", {"m": "b"}),
        ("WITH t AS (VALUES (1)) SELECT ';' s FROM t", {"s": ";"}),
        ("PIVOT (SELECT model FROM turns) ON model", {"a": 2, "b": 1}),
        ("UNPIVOT (SELECT 1 a) ON a", {"name": "a", "value": 1}),
        ("DESCRIBE turns", {"column_name": "turn_id"}),
        ("SUMMARIZE SELECT model FROM turns", {"min": "a", "count": 3}),
    ],
)
def test_statements_that_read(text, first):
    assert first.items() <= asked(text).records[0].items()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-- nothing",
        "SELECT 1; SELECT 2",
        "DELETE FROM turns",
        "DROP VIEW turns",
        "CREATE TABLE t AS PIVOT turns ON model",
        "COPY turns TO 'out.csv'",
        "COPY (PIVOT turns ON model) TO 'out.csv'",
        "WITH t AS (COPY turns TO 'out.csv') FROM t",
        "WITH t AS (COPY turns TO ':memory:') FROM t",
        "EXPLAIN ANALYZE COPY turns TO 'out.csv'",
        "EXPORT DATABASE 'out'",
        "ATTACH 'out.db'",
        "INSTALL httpfs",
        "LOAD httpfs",
        "SET enable_external_access = true",
        "PRAGMA enable_profiling",
        "CALL enable_logging()",
        "FROM enable_logging(storage = 'file', storage_path = 'out.csv')",
        "FROM 'mine.csv'",
        "FROM read_text('mine.csv')",
        "FROM glob('*')",
        "FROM read_csv('http://127.0.0.1:{port}/mine.csv')",
        "FROM st_read('mine.csv')",
        "SELECT '\udcff'",
    ],
)
def test_anything_else_is_refused_and_touches_nothing(text, home, monkeypatch):
    monkeypatch.chdir(home)
    (home / "mine.csv").write_text("a\n1\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(UsageError):
            asked(text.format(port=server.getsockname()[1]))
        assert select.select([server], [], [], 0)[0] == []
    assert os.listdir(home) == ["mine.csv"]


def test_a_query_too_large_for_memory_does_not_spill(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setitem(query.SEALED, "memory_limit", "40MB")
    with pytest.raises(TokenOpsError, match="out of memory"):
        asked("SELECT count(DISTINCT range) FROM range(10_000_000)")
    assert os.listdir(home) == []


@pytest.mark.parametrize(
    ("text", "words", "code"),
    [
        ("FROM priced_turn", r"(?s)Did you mean priced_turns\?.*Views: turns, steps", 2),
        ("FROM 'a.csv'", "(?s)no file.*Views: turns", 2),
        ("SELECT modle FROM turns", '(?s)"modle" not found.*"model"', 2),
        ("UPDATE turns SET model = 'x'", "UPDATE is refused", 2),
        ("SELECT model::INT FROM turns", "Could not convert", 1),
    ],
)
def test_an_error_names_its_cause(text, words, code):
    with pytest.raises(TokenOpsError, match=words) as error:
        asked(text)
    assert error.value.exit_code == code


@pytest.mark.parametrize(
    ("expression", "in_json", "in_csv"),
    [
        ("-1.50", "-1.5", "-1.5"),
        ("sum(9007199254740993)", "9007199254740993", "9007199254740993"),
        ("9007199254740993::DECIMAL(20, 0)", "9007199254740993", "9007199254740993"),
        ("'nan'::DOUBLE", "null", ""),
        ("'-inf'::DOUBLE", "null", ""),
        ("true", "true", "true"),
        ("now()", '"2027-01-03T12:00:00Z"', "2027-01-03T12:00:00Z"),
        ("current_date", '"2027-01-03"', "2027-01-03"),
        ("INTERVAL 90 SECOND", '"PT90S"', "PT90S"),
        ("[0.5, NULL]", "[0.5, null]", '"[0.5,null]"'),
        ("MAP {1: {'a': 2.5}}", '{"1": {"a": 2.5}}', '"{""1"":{""a"":2.5}}"'),
        ("'=1+1'", '"=1+1"', "'=1+1"),
    ],
)
def test_values_in_json_and_csv(expression, in_json, in_csv):
    result = asked(f"SELECT 0 AS k, {expression} AS v")
    assert json.dumps(result.records[0]["v"]) == in_json
    assert csv_bytes(*sql.table(result)).decode() == f"k,v\n0,{in_csv}\n"


def test_repeated_names_are_kept_apart():
    assert asked("SELECT 1 a, 2 a, 3 a_1, 4 a").records == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


def test_days_are_local_days():
    run = run_of(turns=[{"time": datetime(2027, 1, 3, 2, tzinfo=UTC)}])
    result = asked("SELECT time, time::DATE AS day FROM turns", run, "America/Los_Angeles")
    assert result.records == [{"time": "2027-01-02T18:00:00-08:00", "day": "2027-01-02"}]


def test_a_terminal_gets_the_first_rows_and_programs_get_all():
    text = "SELECT range AS n FROM range(300_000) ORDER BY n DESC"
    assert shown(text) == [
        "n",
        *map(str, range(299_999, 299_899, -1)),
        "The first 100 of 300,000 rows. --csv and --json give them all.",
    ]
    assert [row["n"] for row in asked(text).records] == list(range(299_999, -1, -1))


def test_rows_too_wide_for_a_table_are_blocks():
    lines = shown("FROM turns, range(4)")
    assert lines.count("harness claude-code") == 10
    assert lines[-1].startswith("The first 10 of 12 rows")


def test_text_is_inert_in_the_terminal():
    lines = shown("SELECT '[/red]' || chr(27) AS \">a\", NULL AS b, 0.1::DOUBLE + 0.2 AS c")
    assert lines == [">a b c", "[/red]\ufffd NULL 0.3", "1 row"]


def test_the_command_sees_the_whole_history(home):
    truth = install(CAPTURES / "claude-code-2.1.358", home)["total"]
    later = NOW.replace(year=2030).isoformat()
    sums = ", ".join(f"sum({name}) AS {name}" for name in TOKENS)
    text = f"SELECT {sums} FROM turns WHERE turn_id LIKE response_id || '%'"
    done = tokenops("sql", text, "--json", TOKENOPS_NOW=later)
    assert json.loads(done.stdout) == [{name: truth[name] for name in TOKENS}]
    done = tokenops("sql", "SELECT model FROM turns", "--csv", "--since", "7d", TOKENOPS_NOW=later)
    assert done.stdout == "model\n"


def test_ctrl_c_stops_a_long_query():
    endless = "PIVOT (SELECT hash(range) % 2 AS n FROM range(1_000_000_000_000)) ON n"
    command = [sys.executable, "-P", "-m", "tokenops.cli", "sql", endless]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 2:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=20)[1]
            assert process.returncode == 130
        finally:
            process.kill()


def test_text_is_inert_inside_structs_and_tuples_too():
    row = msgspec.defstruct("Row", ["names"], frozen=True)
    assert inert([row(("a\x1b[2J", 1))]) == [row(("a\ufffd[2J", 1))]
