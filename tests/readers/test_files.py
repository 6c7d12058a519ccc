"""Finding the agents' files, in every state and place they can be in."""

import json
import os
import shutil
from contextlib import closing

import pytest
import zstandard

import lines
from lines import (
    CLAUDE,
    CODEX,
    GEMINI,
    OPENCODE,
    PI,
    append,
    claude_reply,
    codex_count,
    codex_meta,
    encode,
    gemini_header,
    gemini_reply,
    opencode_reply,
    opencode_row,
    pi_header,
    pi_reply,
    write,
)
from readers.reading import Refreshes, jobs, listed, named, read_both_ways, turns, unprivileged
from support import DAY, NOW, read_home

ROLLOUT = encode(codex_meta("t1"), codex_count(100, 100), codex_count(150, 50, 9))
PLAIN, ARCHIVED = f"{CODEX}/rollout-t1.jsonl", ".codex/archived_sessions/rollout-t1.jsonl"
PACKED = zstandard.compress(ROLLOUT)


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({ARCHIVED: ROLLOUT}, id="archived"),
        pytest.param({PLAIN: ROLLOUT, ARCHIVED: ROLLOUT}, id="being archived"),
        pytest.param({f"{PLAIN}.zst": PACKED}, id="compressed"),
        pytest.param({PLAIN: ROLLOUT, f"{PLAIN}.zst": PACKED[:30]}, id="being compressed"),
        pytest.param({PLAIN: ROLLOUT, f"{ARCHIVED}.zst": PACKED}, id="both, in two places"),
        pytest.param(
            {f"{PLAIN}.zst": zstandard.compress(ROLLOUT[:200]) + zstandard.compress(ROLLOUT[200:])},
            id="compressed in two frames",
        ),
    ],
)
def test_a_rollout_counts_once_in_every_state(home, files):
    for name, content in files.items():
        write(home / name, content)

    assert turns("tokens", "session_id") == [(50, "t1"), (100, "t1")]


def test_a_folders_date_hides_no_resumed_session(home):
    long_ago = NOW - 360 * DAY
    old = codex_meta("t1", long_ago), codex_count(100, 100, long_ago)
    path = write(home / ".codex/sessions/2026/01/05/rollout-2026-01-05T10-00-00-t1.jsonl", *old)
    append(path, codex_count(50, 50))
    os.utime(path.parent, (long_ago.timestamp(),) * 2)

    rows = read_home(["turns"], days=1)[0]["turns"]

    assert listed(rows.filter(time=lines.START), "input_tokens") == [45]


def test_opencodes_three_stores_give_their_union(home):
    # The oldest store holds reasoning inside output, and only its total says so.
    tree, both, moved, new = (
        opencode_reply(10, output, at=output, reasoning=1, total=10 + output)
        for output in (20, 30, 40, 50)
    )
    for name, message in {"m1": tree, "m2": both}.items():
        lines.opencode_file(home, name, message)
    with closing(lines.opencode_database(home)) as database:
        for name, message in {"m2": both, "m3": moved}.items():
            opencode_row(database, name, message)
            opencode_row(database, name, lines.opencode_v2(message))
        opencode_row(database, "m4", lines.opencode_v2(new))

    assert turns("output_tokens") == [20, 30, 40, 51]


def test_geminis_document_and_its_lines_give_their_union(home):
    first, second, third = (gemini_reply(f"m{n}") for n in (1, 2, 3))
    document = json.dumps(gemini_header(messages=[first, second]), indent=2)
    write(home / GEMINI / "session-1.json", document.encode())
    write(home / GEMINI / "session-1.jsonl", gemini_header(), second, third)

    assert turns("turn_id", "session_id") == [("m1", "g1"), ("m2", "g1"), ("m3", "g1")]


@pytest.mark.parametrize(
    "record",
    [{"v": 9}, {"type": "v9.turn", "timestamp": lines.stamp(0), "payload": {"spent": 5}}],
    ids=["no type", "a new type"],
)
def test_a_store_in_no_known_format_is_a_warning_and_not_zero_usage(home, record):
    for folder in (CLAUDE, CODEX, GEMINI, PI):
        write(home / folder / "a.jsonl", record)
    lines.opencode_file(home, "m1", record)
    with closing(lines.opencode_database(home)) as database:
        database.executescript("DROP TABLE message; DROP TABLE session_message")

    for tables in (["turns"], ["turns", "steps"]):
        unknown = [f.path for f in read_home(tables)[1] if f.kind == "unknown"]
        assert sorted(unknown) == [
            str(home / store)
            for store in (
                *(".claude/projects", ".codex/sessions", ".gemini/tmp"),
                *(f"{OPENCODE}/opencode.db", f"{OPENCODE}/storage/message", ".pi/agent/sessions"),
            )
        ]


def test_a_home_with_no_agent_has_no_turn_and_no_fault(home):
    write(home / CLAUDE / "empty.jsonl")

    assert turns("tokens") == []


@pytest.mark.parametrize(
    ("variable", "usual", "moved", "record"),
    [
        ("CLAUDE_CONFIG_DIR", CLAUDE, "projects/p", claude_reply),
        ("CODEX_HOME", CODEX, "sessions", lambda id, _, n: lines.codex_record(id, n * 10)),
        ("GEMINI_CLI_HOME", GEMINI, GEMINI, gemini_reply),
        ("PI_CODING_AGENT_DIR", PI, "sessions/p", pi_reply),
        ("PI_CODING_AGENT_SESSION_DIR", PI, ".", pi_reply),
    ],
)
def test_a_variable_moves_an_agents_files(home, monkeypatch, variable, usual, moved, record):
    write(home / usual / "a.jsonl", record("usual", 10, 1))
    write(home / "else where" / moved / "a.jsonl", record("moved", 10, 2))

    monkeypatch.setenv(variable, "")
    assert turns("output_tokens") == [1]
    monkeypatch.setenv(variable, "~/else where")
    assert turns("output_tokens") == [2]


@pytest.mark.parametrize(
    ("name", "folder", "variables"),
    [
        ("opencode-dev.db", OPENCODE, {}),
        ("odd #1?.json", OPENCODE, {"OPENCODE_DB": "odd #1?.json"}),
        ("opencode.db", "data/opencode", {"XDG_DATA_HOME": "~/data"}),
    ],
)
def test_opencodes_database_is_found_under_other_names(home, monkeypatch, name, folder, variables):
    with closing(lines.opencode_database(home, name)) as database:
        opencode_row(database, "m1", opencode_reply())
    os.renames(home / OPENCODE / name, home / folder / name)
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)

    assert turns("tokens") == [15]


def test_pis_settings_move_its_sessions_and_omp_is_read_too(home):
    write(home / ".pi/agent/settings.json", {"sessionDir": "~/talks"})
    write(home / "talks/a.jsonl", pi_header("pi"), pi_reply("1"))
    write(home / ".omp/agent/sessions/p/a.jsonl", pi_header("omp"), pi_reply("2"))

    assert turns("session_id") == ["omp", "pi"]


@pytest.mark.parametrize("settings", [b"{,}", b"\xff", b"[]", {"sessionDir": 5}])
def test_broken_pi_settings_leave_the_usual_place(home, settings):
    write(home / ".pi/agent/settings.json", settings)
    write(home / PI / "a.jsonl", pi_reply("1"))

    assert turns("tokens") == [15]


def test_a_setting_that_is_no_path_is_a_fault(home):
    write(home / ".pi/agent/settings.json", {"sessionDir": "/a\0b"})

    assert named(read_home()[1]) == [("unreadable", "a?b", 1)]


def test_links_neither_loop_nor_count_twice(home):
    path = write(home / CODEX / "a.jsonl", codex_count(100, 100))  # its name is its only id
    (path.parent / "up").symlink_to(home / ".codex/sessions")
    (path.parent / "itself").symlink_to("itself")
    (path.parent / "b.jsonl").symlink_to(path)
    os.link(path, path.with_name("c.jsonl"))
    (home / ".codex/archived_sessions").symlink_to(path.parent)
    write(home / "disk/b.jsonl", codex_count(50, 50))
    (path.parent / "other disk").symlink_to(home / "disk")

    assert turns("tokens") == [50, 100]


@pytest.mark.parametrize("name", ["shop", "chats"])
@pytest.mark.parametrize("told_by", [".project_root", "../../projects.json"])
def test_geminis_directory_comes_from_its_side_files(home, name, told_by):
    project = home / ".gemini/tmp" / name
    write(project / "chats/session-1.jsonl", gemini_header(), gemini_reply("m1"))
    write(project / "chats/g1/sub.jsonl", gemini_header("g2"), gemini_reply("m2"))
    write(project / "logs.json", [])
    listing = {"projects": {"/work/other": "other", "/work/shop": name}}
    write(project / told_by, b"/work/shop\n" if told_by == ".project_root" else listing)

    assert turns("turn_id", "session_id", "subagent_id", "directory") == [
        ("m1", "g1", None, "/work/shop"),
        ("m2", "g1", "g2", "/work/shop"),
    ]


def test_the_directory_is_never_guessed_from_a_folders_name(home):
    opening = {"type": "summary"}, lines.claude_line("queue-operation", cwd=None)
    prompt = lines.claude_prompt("go", cwd="/home/a/my-app")
    replies = claude_reply("m1", cwd=None), claude_reply("m2", cwd="/home/a/my-app/src")
    write(home / ".claude/projects/-home-a-my-app/s1.jsonl", *opening, prompt, *replies)
    write(home / ".claude/projects/-home-a-my-app/s2.jsonl", claude_reply("m3", cwd=None))

    assert turns("response_id", "directory") == [
        ("m1", "/home/a/my-app"),
        ("m2", "/home/a/my-app/src"),
        ("m3", None),
    ]


def test_names_that_are_not_utf8_cost_nothing(home, monkeypatch):
    odd = os.fsdecode(b"caf\xe9")
    try:
        (inner := home / odd).mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    monkeypatch.setenv("HOME", str(inner))
    write(inner / CLAUDE / f"{odd}.jsonl", claude_reply("m1", session=None))
    write(inner / CODEX / f"{odd}.jsonl", codex_count(10, 10))
    write(inner / GEMINI / odd / f"{odd}.jsonl", gemini_reply("m1"))
    write(inner / PI / f"{odd}.jsonl", pi_reply("1"))
    lines.opencode_file(inner, odd, opencode_reply(), session=odd)
    with closing(lines.opencode_database(inner)) as database:
        opencode_row(database, "m2", opencode_reply(at=1))

    assert turns("session_id") == ["caf?"] * 5 + ["o1"]


def test_a_pipe_is_never_opened(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    write(home / CODEX / "a.jsonl", codex_meta("a", forked_from_id="pipe"), codex_count(9, 9, 5))
    write(home / GEMINI / "a.jsonl", gemini_header(), gemini_reply("m1"))
    lines.opencode_file(home, "m1", opencode_reply())
    for name in (
        *(f"{CLAUDE}/pipe.jsonl", f"{CODEX}/pipe.jsonl", ".pi/agent/settings.json"),
        *(".gemini/projects.json", ".gemini/tmp/shop/.project_root", f"{OPENCODE}/opencode.db"),
        *(f"{OPENCODE}/storage/part/m1/p1.json", f"{OPENCODE}/storage/session/p/o1.json"),
    ):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(home / name)

    tables, faults = read_both_ways()

    assert listed(tables["turns"], "harness") == ["claude-code", "codex", "gemini-cli", "opencode"]
    assert named(faults) == [
        ("damaged", "m1.json", 2),
        ("unreadable", "opencode.db", 1),
        *[("unreadable", "pipe.jsonl", 1)] * 2,
    ]


def test_a_link_that_leads_nowhere_is_named(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    (home / CLAUDE / "gone.jsonl").symlink_to("nowhere")
    (home / CLAUDE / "loop.jsonl").symlink_to("loop.jsonl")

    tables, faults = read_both_ways()

    assert len(tables["turns"]) == 1
    assert named(faults) == [("unreadable", "gone.jsonl", 1), ("unreadable", "loop.jsonl", 1)]


def test_what_may_not_be_read_is_named_and_costs_nothing_else(open_home):
    for name in ("s1.jsonl", "locked.jsonl", "private/s2.jsonl"):
        write(open_home / CLAUDE / name, claude_reply(name))
    lines.opencode_database(open_home).close()
    for name in (f"{CLAUDE}/locked.jsonl", f"{CLAUDE}/private", f"{OPENCODE}/opencode.db"):
        (open_home / name).chmod(0)

    with unprivileged():
        tables, faults = read_both_ways()

    assert listed(tables["turns"], "response_id") == ["s1.jsonl"]
    assert named(faults) == [
        ("unreadable", n, 1) for n in ("locked.jsonl", "opencode.db", "private")
    ]
    assert all(fault.reason for fault in faults)


def test_a_file_that_goes_after_it_was_listed_is_no_fault(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    listing = jobs()
    shutil.rmtree(home / CLAUDE)

    batch = Refreshes().read(listing)

    assert (batch.faults, batch.positions) == ([], [])
