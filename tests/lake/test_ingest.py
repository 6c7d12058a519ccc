"""Files change in every way, and the lake holds each row once."""

import json
import os
import random
import shutil
import stat
from contextlib import closing, nullcontext

import duckdb
import polars as pl
import pytest
import zstandard

import lines
from lake.stored import (
    READ,
    answered,
    contents,
    facts,
    ingest,
    refreshed,
    table,
    totals,
    wait_for_background,
)
from lines import CLAUDE, CODEX, append, claude_reply, write
from readers.reading import snapshot
from support import CAPTURES, DAY, NOW, ROOT, install, read_home, tokenops, tokenops_json
from tokenops.pipelines.demo.home import write_home
from tokenops.pipelines.lake.answering import MANY_FILES
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.readers import claude_code
from tokenops.pipelines.readers.registry import SOURCES
from tokenops.settings import spool

NEW_YEAR = NOW.replace(day=1, hour=0)


@pytest.mark.parametrize("capture", sorted(CAPTURES.iterdir()), ids=lambda path: path.name)
def test_the_lake_holds_a_capture_exactly_and_outlives_it(home, capture):
    truth = install(capture, home)
    assert totals(answered()[0]) == truth["total"]
    refresh()
    direct = read_home(READ)[0]
    assert contents() == {name: facts(rows, name).rows() for name, rows in direct.items()}
    for folder in set(home.iterdir()) - {home / ".tokenops"}:
        shutil.rmtree(folder)
    refresh()
    assert totals(answered()[0]) == truth["total"]


@pytest.mark.parametrize("seed", range(4))
def test_files_that_grow_in_any_steps_give_the_rows_of_one_read(home, seed):
    chance = random.Random(seed)
    for name in ("claude-code-2.1.358", "codex-0.177.4", "codex-0.63.0", "pi-0.73.1"):
        install(CAPTURES / name, home)
    expected = (
        {name: len(rows) for name, rows in read_home(READ)[0].items()},
        totals(read_home()[0]["turns"]),
    )
    whole = {path: path.read_bytes() for path in sorted(home.rglob("*.jsonl"))}
    cuts = {path: sorted(chance.choices(range(len(data)), k=4)) for path, data in whole.items()}
    for step in range(4):
        for path, data in whole.items():
            path.write_bytes(data[: cuts[path][step]])
        chance.choice([ingest, answered])()
    for path, data in whole.items():
        path.write_bytes(data)
    assert ingest().faults == []
    assert ({name: len(rows) for name, rows in contents().items()}, totals(table())) == expected


def test_a_response_finished_in_a_later_refresh_is_updated(home):
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 10, 3), claude_reply("m1", 10, 3))
    assert refreshed("input_tokens", "output_tokens") == [(10, 3)]
    append(path, claude_reply("m1", 10, 150, at=2))
    assert refreshed("input_tokens", "output_tokens") == [(10, 150)]


@pytest.mark.parametrize("order", [1, -1], ids=["earlier first", "later first"])
def test_a_response_across_a_month_end_is_one_row_in_the_month_it_began(home, order):
    early = claude_reply("m1", 10, 3, at=NEW_YEAR - DAY / 86_400)
    late = claude_reply("m1", 10, 150, at=NEW_YEAR)
    for name, line in [("a", early), ("b", late)][::order]:
        write(home / CLAUDE / f"{name}.jsonl", line)
        ingest()
    assert refreshed("output_tokens") == [(150,)]
    assert configured_lake().months("turns") == ["2026-12"]


REWRITES = {
    "cut short": (range(5), range(10)),
    "cut short, then grown": ([*range(5), 10, 11], range(12)),
    "larger, without five": (range(5, 30), range(30)),
    "the same size": ([*range(4), 20, *range(5, 10)], [*range(10), 20]),
}


@pytest.mark.parametrize(("after", "expected"), REWRITES.values(), ids=REWRITES)
def test_a_rewritten_file_loses_and_doubles_nothing(home, after, expected):
    def replies(numbers):
        return [
            claude_reply(f"m{n:02}", content=[{"type": "text", "text": "x" * 3000}])
            for n in numbers
        ]

    path = write(home / CLAUDE / "s1.jsonl", *replies(range(10)))
    ingest()
    write(path, *replies(after))
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 1))
    assert refreshed("response_id") == [(f"m{n:02}",) for n in expected]


def test_a_rollout_that_moves_and_is_compressed_counts_once(home):
    records = (
        lines.codex_meta("t1"),
        lines.codex_count(100, 100, at=5),
        lines.codex_count(300, 200, at=9),
    )
    path = write(home / CODEX / "rollout-t1.jsonl", *records)
    expected = [(10,), (20,)]
    assert refreshed("output_tokens") == expected
    (home / ".codex/archived_sessions").mkdir()
    path = path.rename(home / ".codex/archived_sessions" / path.name)
    assert refreshed("output_tokens") == expected
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    assert refreshed("output_tokens") == expected
    path.unlink()
    assert refreshed("output_tokens") == expected


def test_a_copy_that_arrives_later_leaves_the_turn_in_its_session(home):
    write(home / CLAUDE / "z.jsonl", claude_reply("m1", session="z"))
    ingest()
    write(
        home / CLAUDE / "a.jsonl",
        claude_reply("m1", session="a"),
        claude_reply("m2", at=9, session="a"),
    )
    assert refreshed("response_id", "session_id") == [("m1", "z"), ("m2", "a")]


def test_a_database_row_is_stored_when_it_gets_its_usage(home):
    with closing(lines.opencode_database(home)) as database:
        lines.opencode_session(database, "o1")
        lines.opencode_row(database, "m1", lines.opencode_reply(0, 0))
        database.commit()
        assert refreshed("output_tokens") == []
        lines.opencode_row(database, "m1", lines.opencode_reply(10, 40))
        database.commit()
        assert refreshed("output_tokens") == [(40,)]


def test_a_better_reader_replaces_the_rows_it_can_and_keeps_the_rest(home, monkeypatch):
    with monkeypatch.context() as faulty:
        faulty.setattr(claude_code, "response_key", lambda id, *counts: f"wrong-{id}")
        for name in ("kept", "deleted", "rewritten"):
            write(home / CLAUDE / f"{name}.jsonl", claude_reply(name, session=name))
        ingest()
    (home / CLAUDE / "deleted.jsonl").unlink()
    write(home / CLAUDE / "rewritten.jsonl", claude_reply("new"))
    bump(monkeypatch, "claude-code")
    assert refreshed("response_id", pl.col("turn_id").str.starts_with("wrong")) == [
        ("deleted", True),
        ("kept", False),
        ("new", False),
        ("rewritten", True),
    ]


def bump(monkeypatch, harness):
    reader = SOURCES[harness]
    monkeypatch.setitem(SOURCES, harness, reader._replace(version=reader.version + 1))


@pytest.mark.parametrize("locked", [False, True])
def test_a_better_reader_doubles_nothing_in_a_moved_file_and_keeps_its_account(
    home, monkeypatch, locked
):
    with monkeypatch.context() as faulty:
        faulty.setattr(claude_code, "response_key", lambda id, *counts: f"wrong-{id}")
        path = write(home / CLAUDE / "a.jsonl", claude_reply("m1"), claude_reply("m2", at=5))
        accounts = refreshed("account")
        path.rename(path.with_name("b.jsonl"))
        ingest()
    account = {"accountUuid": "another", "organizationUuid": "o"}
    (home / ".claude.json").write_text(json.dumps({"oauthAccount": account}))
    bump(monkeypatch, "claude-code")
    with configured_lake().lock() if locked else nullcontext():
        rows = answered()[0]
    assert rows.select("account").rows() == accounts
    assert not rows["turn_id"].str.starts_with("wrong").any()


def test_lost_cursors_do_not_let_a_better_reader_drop_what_a_rewrite_removed(home, monkeypatch):
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1"), claude_reply("m2", at=5))
    ingest()
    write(path, claude_reply("m1"))
    shutil.rmtree(configured_lake().state)
    ingest()
    bump(monkeypatch, "claude-code")
    assert refreshed("response_id") == [("m1",), ("m2",)]


def test_a_prompt_counted_only_on_a_responses_last_line_is_one_turn(home):
    write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("m1", 0, 1, requestId="r"),
        claude_reply("m1", 5000, 80, requestId="r"),
    )
    assert refreshed("input_tokens", "output_tokens") == [(5000, 80)]


def test_a_turn_keeps_the_account_and_repository_of_its_first_ingest(home):
    def sign_in(who):
        account = {"accountUuid": who, "organizationUuid": "o"}
        (home / ".claude.json").write_text(json.dumps({"oauthAccount": account}))

    (home / "shop/.git").mkdir(parents=True)
    sign_in("first")
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 10, 3, cwd=str(home / "shop")))
    [(first,)] = refreshed("account")
    sign_in("second")
    shutil.rmtree(home / "shop")
    append(path, claude_reply("m1", 10, 90, cwd=str(home / "shop")), claude_reply("m2"))
    assert refreshed("output_tokens", pl.col("account") == first, "repository") == [
        (5, False, None),
        (90, True, str(home / "shop")),
    ]


def test_each_configured_folder_is_an_account_and_a_reader_can_be_off(home, monkeypatch):
    for name in ("work", "own"):
        write(home / name / "projects/p/s.jsonl", claude_reply(name))
    install(CAPTURES / "pi-0.73.1", home)
    config = home / ".config/tokenops/config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(
        "vendor_usage:\n  pi: {enabled: false}\n"
        "  claude_code_jsonl: {root: [~/work/projects, ~/own/projects]}\n"
    )
    assert refreshed("response_id") == [("own",), ("work",)]
    assert table()["account"].n_unique() == 2


def test_unchanged_files_are_not_read_and_nothing_is_rewritten(home):
    install(CAPTURES / "claude-code-2.1.358", home)
    refresh()
    before = snapshot(home / ".tokenops/lake/turns")
    assert refresh().files_read == 0
    for path in home.rglob("*.jsonl"):
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 1))
    assert refresh().files_read > 0
    assert snapshot(home / ".tokenops/lake/turns") == before


def test_damage_is_counted_once_however_the_file_is_read(home):
    path = write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("m1"),
        lines.encode(claude_reply("m0"))[:-9] + b"\n",
    )
    for _ in range(2):
        assert "Found 1 damaged line," in answered()[1][0]
    ingest()
    append(path, b"{broken\n", claude_reply("m2"))
    ingest()
    assert "Found 2 damaged lines" in answered()[1][0]


def test_answering_from_turns_first_loses_nothing(home, monkeypatch):
    write_home(home, days=14)
    before = tokenops_json("dx", "--days", 30, TOKENOPS_STORAGE_ENABLED="false")
    assert not (home / ".tokenops").exists()
    tokenops("spend", own_process=True, TOKENOPS_STORAGE_BACKGROUND_REFRESH="true")
    wait_for_background()
    for folder in (".claude", ".codex", ".gemini", ".local", ".pi"):
        shutil.rmtree(home / folder)
    assert before["metrics"]["prompts"] > 100
    assert tokenops_json("dx", "--days", 30) | {"transcripts": 0} == before | {"transcripts": 0}


def test_a_spooled_event_is_stored_once_and_its_file_then_goes(home):
    spool.record_event("config_change", "timezone", "cli")
    ingest()
    [path] = (home / ".tokenops/spool").iterdir()
    os.utime(path, (0, 0))
    ingest()
    assert not path.exists()
    assert table("events").select("kind", "target").rows() == [("config_change", "timezone")]


def test_no_text_is_stored_and_every_file_is_private(home):
    def planted(value, key=""):
        if isinstance(value, dict):
            return {name: planted(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [planted(item, key) for item in value]
        return f"{value} MARKER" if isinstance(value, str) and key in texts else value

    texts = {"text", "content", "thinking", "command", "output", "aggregated_output", "message"}
    texts |= {"old_string", "new_string", "prompt", "input", "description", "summary"}
    for capture in sorted(CAPTURES.iterdir()):
        install(capture, home)
    for path in home.rglob("*.jsonl"):
        write(path, *map(planted, map(json.loads, path.read_bytes().splitlines())))
    waiting = lines.claude_call("c1", "Bash", {"command": "echo MARKER > a"})
    write(home / CLAUDE / "s1.jsonl", lines.claude_prompt("MARKER"), waiting)
    previous = os.umask(0)
    try:
        refresh()
    finally:
        os.umask(previous)
    assert len(table("steps")) > 80
    for path in (home / ".tokenops", *(home / ".tokenops").rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
        if path.is_file():
            cells = (
                pl.read_parquet(path).write_json().encode() if path.suffix == ".parquet" else b""
            )
            for text in (b"marker", b"fix the greeting", b"helo"):
                assert text not in (path.read_bytes() + cells).lower(), path


def test_duckdb_reads_the_lake_with_no_code_of_ours(home):
    truth = install(CAPTURES / "codex-0.177.4", home)
    refresh()
    files = str(home / ".tokenops/lake/turns/*/*.parquet")
    query = (
        "SELECT month, sum(output_tokens) FROM read_parquet(?, hive_partitioning = true) GROUP BY 1"
    )
    assert duckdb.execute(query, [files]).fetchall() == [
        ("2027-01", truth["total"]["output_tokens"])
    ]


def test_a_lake_of_format_1_opens_whole(home):
    shutil.copytree(ROOT / "fixtures/lake-v1", home / ".tokenops/lake")
    truths = [
        json.loads((CAPTURES / name / "truth.json").read_text())["total"]
        for name in ("claude-code-2.1.358", "codex-0.177.4")
    ]
    total = tokenops_json("spend")["total"]
    assert {name: total[name] for name in truths[0]} == {
        name: truths[0][name] + truths[1][name] for name in truths[0]
    }
    assert tokenops_json("lake", "check")["repairs"] == []
    rows = {table["name"]: table["rows"] for table in tokenops_json("lake", "status")["tables"]}
    for name in READ:
        assert rows[name] == len(pl.read_parquet(ROOT / "fixtures/lake-v1" / name)) > 0


def test_a_report_finds_the_one_new_turn_among_many_files(home):
    paths = [write(home / CLAUDE / f"{n}.jsonl", claude_reply(f"m{n}")) for n in range(MANY_FILES)]
    ingest()
    append(paths[7], claude_reply("new"))
    assert tokenops_json("spend", own_process=True)["total"]["turns"] == MANY_FILES + 1
