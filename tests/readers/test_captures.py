"""What real clients wrote. Totals come with each capture; the rest was read off its lines."""

import shutil
from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

from readers.reading import ALL_CAPTURES, listed, read_both_ways, totals
from support import CAPTURES, ROOT, install, read_home
from tokenops.transforms.contracts.base import contract_of

FIELD = ROOT.parent / "shared/captures/claude-field-2026-02"
needs_field = pytest.mark.skipif(
    not FIELD.exists(), reason="other people's sessions are not kept in this repository"
)
EVERY = [*ALL_CAPTURES, pytest.param(FIELD, marks=needs_field)]


def by_model(turns):
    return {model: totals(rows) for (model,), rows in turns.group_by("model")}


@pytest.mark.parametrize("capture", EVERY, ids=lambda capture: capture.name)
def test_totals_are_true_to_the_token(home, capture):
    truth = install(capture, home)

    tables, faults = read_both_ways()

    assert totals(tables["turns"]) == truth["total"]
    assert by_model(tables["turns"]) == truth["models"]
    assert faults == []
    for name, rows in tables.items():
        contract_of(name).validate(rows)
    assert set(tables["steps"]["turn_id"].drop_nulls()) <= set(tables["turns"]["turn_id"])


@needs_field
def test_subagents_nested_in_progress_lines_count_without_their_own_files(home):
    install(FIELD, home)
    with_files = read_home(["turns"])[0]["turns"]
    for folder in list(home.rglob("subagents")):
        shutil.rmtree(folder)

    without = read_both_ways()[0]["turns"]

    nested = without.filter(pl.col("subagent_id").is_not_null())
    assert len(nested) == 31
    both = nested.join(with_files, on=["turn_id", "session_id", "subagent_id"])
    assert len(both) == 31


def activity(home, name):
    install(CAPTURES / name, home)
    return {name: rows.sort("time", pl.first()) for name, rows in read_home()[0].items()}


def per_session(rows, column):
    """The column's values in each session, with the sessions in the order they were opened."""
    sessions = rows.group_by("session_id").agg(pl.col(column).sort_by("time"), pl.min("opened_at"))
    return sessions.sort("opened_at")[column].to_list()


GREETING = ["Fix the greeting", "Add a note", "Review the change", "Delegate a survey"]
FORK, MCP, ERROR = "Try another wording", "Call the MCP tool", "Provoke an error"
CART = ["Fix the rounding bug in cart.py", "yes, commit it"]
TYPED = {
    "claude-code-2.1.358": [
        [
            *("Fix the add function", "Add a test file", "Have a subagent review it"),
            *("Survey the repo in the background", "Delete the test file", "Write a long essay"),
            *("What does add return", "Try while the API is overloaded"),
            *("Carry on after compaction", "Read it twice", "Go on past the plan limit"),
        ],
        [
            *("Count the lines", "Now count the words", "Try a third approach"),
            *("Hit the per-minute limit", "Keep failing", "Send a request that fails"),
        ],
        ["Try another approach"],
        ["Fill the context"],
        [
            *("Exercise the hooks", "Let the hook ask", "Let the stop hook block"),
            "Let the stop hook add context",
        ],
    ],
    "codex-0.177.4": [
        ["Name the default branch"],
        ["What does cart.py do?"],
        [*CART, "Explain the change", "Have a subagent review the change"],
        ["Try Decimal instead"],
        ["Write a README for this"],
        ["Audit the whole history"],
        ["Which Python does this need?"],
        ["List the open tasks", "continue please", "try once more"],
    ],
    "codex-0.63.0": [
        [*CART, "Explain the change"],
        ["Audit the whole history"],
        ["List the open tasks", "try once more"],
    ],
    "gemini-cli-0.38.2": [["Fix the greeting", "Review the change"]],
    "gemini-cli-0.38.2-resumed-in-0.72.0": [
        ["Fix the greeting", "Review the change", "Say goodbye"]
    ],
    "gemini-cli-0.72.0": [[*GREETING, ERROR, "Say goodbye @greet.py", ERROR, FORK], [FORK], [MCP]],
    "opencode-1.1.65": [["Fix the greeting", "Review the change"], [FORK]],
    "opencode-1.19.5": [[*GREETING, ERROR], [FORK], ["Read the notes", MCP]],
    "opencode-1.19.5-resumed-in-2.2.5": [[*GREETING, ERROR, FORK], [FORK], ["Read the notes", MCP]],
    "opencode-2.2.5": [[*GREETING, ERROR], [FORK], ["Read the notes", MCP], [MCP]],
    "pi-0.73.1": [
        [*CART, "Write a README for this", "Anything left?", "continue please"],
        ["Try Decimal instead"],
    ],
}
# Each session's calls, a subagent's among them. A fork that only copies calls has none.
OPENCODE_CALLS = "read edit shell read edit shell agent read"
CALLS = {
    "claude-code-2.1.358": [
        "read edit shell edit read read shell edit shell agent read shell agent shell shell"
        " read read",
        "shell agent shell shell",
        "shell read",
        "shell shell shell shell shell read agent other mcp shell",
    ],
    "codex-0.177.4": [
        "read shell read shell edit shell shell agent read agent read",
        "shell",
        "read edit shell",
        "shell shell",
    ],
    "codex-0.63.0": ["read edit shell", "shell shell"],
    "gemini-cli-0.38.2": ["read edit shell shell"],
    "gemini-cli-0.38.2-resumed-in-0.72.0": ["read edit shell shell"],
    "gemini-cli-0.72.0": ["read edit shell read edit shell agent read other", "mcp"],
    "opencode-1.1.65": ["read edit shell shell"],
    "opencode-1.19.5": [OPENCODE_CALLS, "read other"],
    "opencode-1.19.5-resumed-in-2.2.5": [OPENCODE_CALLS, "read other"],
    "opencode-2.2.5": [OPENCODE_CALLS, "read other", "shell other"],
    "pi-0.73.1": ["read edit shell edit", "shell"],
}
FAILED = {  # calls that ended in an error, and calls that were denied
    "claude-code-2.1.358": {"error": 1, "denied": 4},
    "codex-0.177.4": {"error": 1},
    "opencode-1.19.5": {"error": 1},
    "opencode-1.19.5-resumed-in-2.2.5": {"error": 1},
    "opencode-2.2.5": {"error": 1},
}
MARKS = {
    "claude-code-2.1.358": [["interrupt", "interrupt", "compaction", "limit"], ["compaction"]],
    "codex-0.177.4": [["compaction"], ["limit"]],
    "codex-0.63.0": [["compaction"]],
    "gemini-cli-0.72.0": [["compaction"]],
    "pi-0.73.1": [["compaction"]],
}


@pytest.mark.parametrize("name", [capture.name for capture in ALL_CAPTURES])
def test_each_session_has_its_own_prompts_calls_and_marks(home, name):
    tables = activity(home, name)

    typed = [[len(prompt) for prompt in session] for session in TYPED[name]]
    assert per_session(tables["instructions"], "chars") == typed
    assert [" ".join(kinds) for kinds in per_session(tables["steps"], "kind")] == CALLS[name]
    assert Counter(o for o in tables["steps"]["outcome"] if o != "ok") == FAILED.get(name, {})
    assert per_session(tables["marks"], "kind") == MARKS.get(name, [])


@pytest.mark.parametrize(
    ("name", "edited", "commits"),
    [
        ("claude-code-2.1.358", ["calc.py", "test_calc.py", "test_calc.py"], ["0009f73", None]),
        ("codex-0.177.4", ["cart.py", "README.md"], ["79fb693", "ccd668f"]),
        ("codex-0.63.0", ["cart.py"], ["50e9f7e"]),
        ("opencode-1.1.65", ["greet.py"], ["5851556"]),
        ("opencode-1.19.5", ["greet.py", "NOTES.md"], ["85102d0"]),
        ("pi-0.73.1", ["cart.py", "README.md"], ["e2edd71"]),
    ],
)
def test_edits_have_absolute_paths_and_commits_their_printed_hash(home, name, edited, commits):
    steps = activity(home, name)["steps"]

    folder = "/home/dev/code/app" if name.startswith("claude") else "/home/dev/shop"
    assert steps.filter(kind="edit")["path"].to_list() == [f"{folder}/{file}" for file in edited]
    assert steps.filter("commits")["commit_hash"].to_list() == commits


@pytest.mark.parametrize(
    ("name", "ranged"),
    [
        ("claude-code-2.1.358", ("/home/dev/code/app/test_calc.py", 1, 2)),
        ("codex-0.177.4", ("/home/dev/shop/cart.py", 1, 20)),
        ("gemini-cli-0.72.0", ("/home/dev/shop/greet.py", 1, 1)),
        ("opencode-2.2.5", ("/home/dev/shop/greet.py", 1, 1)),
    ],
)
def test_a_ranged_read_keeps_its_range(home, name, ranged):
    steps = activity(home, name)["steps"].drop_nulls("first_line")

    assert listed(steps, "path", "first_line", "line_count") == [ranged]


def test_claude_code_tells_subagents_compactions_and_limits(home):
    tables = activity(home, "claude-code-2.1.358")
    turns, marks = tables["turns"], tables["marks"]

    side = turns.filter(pl.col("subagent_id").is_not_null())
    agents = listed(side, "session_id", "subagent_id", "purpose")
    assert {(session[:4], agent[:4], purpose) for session, agent, purpose in agents} == {
        ("0f06", "a6e9", "work"),
        ("0f06", "a30b", "work"),
        ("6fb1", "a7bc", "work"),
        ("628a", "a080", "work"),
        ("0f06", "mode", "compaction"),
        ("774a", "mode", "compaction"),
    }
    assert turns["partial"].sum() == 1
    assert set(turns["directory"]) == {"/home/dev/code/app", "/home/dev/code/my_site.v2"}
    assert marks["tokens_before"].drop_nulls().to_list() == [24504, 142478]
    assert marks["resets_at"].drop_nulls().to_list() == [datetime.fromtimestamp(1798898228, UTC)]


def test_codex_gives_a_reading_for_each_window(home):
    readings = activity(home, "codex-0.177.4")["readings"]

    at = datetime(2027, 1, 2, 11, 51, 29, 238000, UTC)
    assert listed(readings.filter(time=at), "window_minutes", "used_percent", "resets_at") == [
        (300, 13.0, datetime.fromtimestamp(1798898400, UTC)),
        (10080, 40.5, datetime.fromtimestamp(1799233200, UTC)),
    ]


def test_no_prompt_or_command_text_reaches_a_table(home):
    for capture in ("claude-code-2.1.358", "codex-0.63.0", "opencode-2.2.5", "pi-0.73.1"):
        install(CAPTURES / capture, home)

    stored = "".join(rows.write_csv() for rows in read_home()[0].values())

    assert "calc.py" in stored
    assert not [text for text in ("Fix the", "git commit", "return a") if text in stored]
