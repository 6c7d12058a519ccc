"""The recovery store, what is learned from it, and where savings are counted."""

import json
import os
from pathlib import Path

import pytest
from fmt_runs.wrapping import COMPACT, RAW, fmt, run_id

from support import DAY, NOW, run_of, tokenops, tokenops_json
from tokenops.guards.fmt import recovery
from tokenops.guards.fmt.savings import tokens_saved
from tokenops.pipelines.command_output import recovered
from tokenops.reports.fmt import analyze, learn
from tokenops.reports.fmt.options import AnalyzeOptions, LearnOptions
from tokenops.settings import places
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError, UsageError

FOOTER_BYTES = len("[40 lines left out: tokenops fmt recover 20270103T120000-0123456789ab]\n")
SAVED = (len(RAW) - len(COMPACT) - FOOTER_BYTES) // 4


def stored(days_old, size=1):
    places.make_private(recovery.folder())
    name = f"{NOW - days_old * DAY:%Y%m%dT%H%M%S}-{'0' * 12}"
    Path(recovery.path(name)).touch()
    os.truncate(recovery.path(name), size)
    return name


def test_files_are_private_and_hold_no_argument(home):
    fmt("--emit", "--", "env", "DB_PASSWORD=abc123", "noisy", ": abc123", umask=0o022)
    made = [path for path in (home / ".tokenops").rglob("*") if "cache" not in path.parts]
    assert {path.suffix for path in made} == {"", ".out", ".jsonl"}
    assert {path.stat().st_mode & 0o777 for path in made} == {0o700, 0o600}
    assert not any(b"abc123" in path.read_bytes() for path in made if path.is_file())


def test_the_store_is_bounded_by_age_and_size():
    kept = [stored(0, 200 << 20), stored(2), stored(6.9)]
    stored(1, 100 << 20)
    stored(7.1)
    recovery.expire()
    assert recovery.outputs() == kept


@pytest.mark.parametrize("typed", ["../config", "index", ""])
def test_recover_takes_only_an_id(typed):
    with pytest.raises(UsageError, match="not a run's id"):
        recovered(typed)


def test_expired_output_is_not_given():
    with pytest.raises(TokenOpsError, match="not stored"):
        recovered(stored(8))


def test_forget_erases_output_with_the_rest():
    old, new = stored(3), stored(1)
    recovery.note(id=old, ts=int((NOW - 3 * DAY).timestamp()))
    recovery.note(id=new)
    tokenops("lake", "forget", "--before", "2d", "--yes")
    assert recovery.outputs() == [each["id"] for each in recovery.index()] == [new]
    recovery.erase(None)
    assert os.listdir(recovery.folder()) == []


@pytest.mark.parametrize(
    ("raw", "compact", "saved"),
    [(4000, 400, 900), (8_000_000, 2000, 7000), (8_000_000, 40_000, 0)],
)
def test_only_what_the_model_would_have_seen_is_saved(raw, compact, saved):
    assert tokens_saved(raw, compact) == saved


def test_savings_reach_the_reports_and_a_recovered_run_saves_nothing():
    session = {"CLAUDE_CODE_SESSION_ID": "s9"}
    fmt("--", "noisy")
    outputs = [fmt("--emit", "--", "noisy", env=session).stdout for _ in range(2)]
    recovered(run_id(outputs[0])).close()

    later = {"TOKENOPS_NOW": (NOW + DAY / 2).isoformat()}
    (row,) = tokenops_json("coach", "stats", **later)["savings"]["ledger"]
    assert (row["kind"], row["shown"], row["expected_tokens"]) == ("fmt", 2, SAVED)
    rows = tokenops_json("optimizations", **later)["optimizations"]
    assert {(e["source"], e["status"], e["tokens_saved"]) for e in rows} == {
        ("fmt", "applied", SAVED),
        ("fmt", "recovered", 0),
    }


def test_savings_count_towards_token_efficiency():
    decisions = [{"kind": "fmt", "stage": "act", "tokens": 250}]
    rows = run_of(turns=[{"input_tokens": 1000}], decisions=decisions)["token_savings"].collect()
    assert (rows["saved"].sum(), rows["sent"].sum()) == (250, 1000)


def ran(command, runs, asked=0, level="balanced", generic=False):
    places.make_private(recovery.folder())
    facts = {"raw_bytes": 900, "dropped_lines": 9, "tokens_saved": 100, "generic_fallback": generic}
    for n in range(runs):
        recovery.note(type="compress", id=f"{command}{n}", command=command, level=level, **facts)
    for n in [*range(asked)] * 2:  # asking twice is one recovery
        recovery.note(type="access", id=f"{command}{n}")


@pytest.mark.parametrize(
    ("history", "advice", "written"),
    [
        ({"runs": 4, "asked": 4}, "too_few_runs", None),
        ({"runs": 5, "generic": True}, "needs_formatter", None),
        ({"runs": 10, "asked": 1}, "keep", None),
        ({"runs": 10, "asked": 2}, "lower", "conservative"),
        ({"runs": 5}, "raise", None),
        ({"runs": 100, "asked": 1}, "raise", "aggressive"),
        ({"runs": 10, "asked": 9, "level": "aggressive"}, "too_few_runs", None),
    ],
)
def test_learning_and_applying_twice_moves_one_step(history, advice, written):
    ran("my.tool", **history)
    (judged,) = learn.applied(LearnOptions()).commands
    assert judged.advice == advice
    assert learn.applied(LearnOptions()).applied == {}
    assert load_config().optimizer.command_fmt.overrides.get("my.tool") == written


def test_a_command_that_was_recovered_at_a_higher_level_is_not_raised_again():
    ran("bake", 100)
    facts = {"raw_bytes": 1, "dropped_lines": 1, "tokens_saved": 7, "generic_fallback": False}
    recovery.note(type="compress", id="x", command="bake", level="aggressive", **facts)
    recovery.note(type="access", id="x")
    (judged,) = learn.build(LearnOptions()).commands
    figures = judged.runs, judged.compressed, judged.recovered, judged.tokens_saved
    assert (judged.advice, figures) == ("keep", (101, 100, 0, 100 * 100))


def test_learning_passes_over_damaged_records_and_takes_any_program_name():
    ran("caf\udce9", 1)
    facts = {"raw_bytes": 10**30, "dropped_lines": 1, "tokens_saved": 1, "generic_fallback": False}
    recovery.note(type="compress", id="x", command="huge", level="balanced", **facts)
    assert [each.command for each in learn.build(LearnOptions()).commands] == ["caf?"]


def test_the_stub_is_a_config_that_loads():
    ran("bake", 5, generic=True)
    config_path().write_text(tokenops_json("fmt", "learn")["stub"])
    assert load_config().optimizer.command_fmt.formatters[0].command == "bake"


def test_an_override_sets_a_commands_level():
    config_path().write_text(config_path().read_text() + "    overrides: {noisy: conservative}\n")
    assert fmt("--", "noisy").stdout == RAW


def test_bench_pays_for_the_footer(home):
    (home / "noisy.long.txt").write_bytes(RAW)
    (home / "noisy.short.txt").write_bytes(b"fetching it\n")
    total = tokenops_json("fmt", "bench", "--corpus", home)["total"]
    assert total["raw_bytes"] == total["levels"]["conservative"]["bytes"] == len(RAW) + 12
    assert total["levels"]["balanced"]["bytes"] == len(COMPACT) + FOOTER_BYTES + 12


def test_analyze_replays_lone_commands_that_succeeded(home):
    text = RAW.decode(errors="replace")

    def claude(id, command, failed=False):
        use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
        return [{"message": {"content": [block]}} for block in (use, result)]

    item = {"type": "CommandExecution", "id": "e", "command": ["bash", "-lc", "noisy"]}
    lines = [
        *claude("a", "cd shop && noisy 2>&1") * 2,
        *claude("b", "noisy", failed=True),
        *claude("c", "noisy | secret-tool"),
        *claude("d", "noisy " + "$x" * 6000),  # too involved to read
        {"payload": {"item": item | {"aggregated_output": text, "exit_code": 0}}},
    ]
    (home / "past").mkdir()
    (home / "past/s.jsonl").write_text("\n".join([*map(json.dumps, lines), '{"Bash"']))

    found = analyze.build(AnalyzeOptions(str(home / "past"))).commands
    assert [(e.command, e.runs, e.tokens_saved) for e in found] == [
        ("noisy", 3, 2 * SAVED),
        ("(other)", 2, 0),
    ]
