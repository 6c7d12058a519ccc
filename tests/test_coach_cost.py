"""The cost that the end-of-turn hook keeps is the one that `spend` reports."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from coaching import Talk, configure, spooled, stop

from lines import stamp
from support import CAPTURES, install, read_home, tokenops, tokenops_json
from tokenops.coach import meter
from tokenops.guards import session_cost
from tokenops.pipelines.runner import Run
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.settings import paths
from tokenops.settings.clock import last_days

NAMES = [
    path.name
    for path in sorted(CAPTURES.iterdir())
    if path.name.startswith(("claude-code", "codex", "opencode"))
]


def spend_by_session():
    turns = read_home(("turns",))[0]["turns"].lazy()
    priced = Run({"turns": turns}, last_days(3650))["priced_turns"]
    usd = pl.col("api_equivalent_usd")
    totals = priced.group_by("harness", "session_id").agg(usd.sum(), unpriced=usd.null_count())
    return totals.collect().rows()


@pytest.mark.parametrize("name", NAMES)
def test_each_session_of_a_capture_costs_what_spend_says(name, home):
    install(CAPTURES / name, home)
    sessions = spend_by_session()
    assert any(usd for _, _, usd, _ in sessions)
    for client, session, usd, unpriced in sessions:
        transcript = next(home.rglob(f"*{session}.jsonl*"), None)
        for _ in range(2):  # the second call has nothing new, and adds nothing
            stop(session, transcript, client)
            assert (session_cost.cost_usd(client, session) or 0) == pytest.approx(usd)
            assert session_cost.unpriced_turns(client, session) == unpriced


@pytest.mark.parametrize("name", ["claude-code-2.1.358", "codex-0.177.4", "codex-0.63.0"])
def test_a_transcript_that_arrives_in_torn_pieces_costs_the_same(name, home):
    install(CAPTURES / name, home)
    for client, session, usd, _ in spend_by_session():
        if transcript := next(home.rglob(f"*{session}.jsonl"), None):
            whole = transcript.read_bytes()
            for end in [*range(0, len(whole), len(whole) // 7), len(whole)]:
                transcript.write_bytes(whole[:end])
                stop(session, transcript, client)
            assert (session_cost.cost_usd(client, session) or 0) == pytest.approx(usd)


def test_a_transcript_too_long_for_one_call_is_read_over_several(home, monkeypatch):
    monkeypatch.setattr(meter, "READING_SECONDS", -1)
    monkeypatch.setattr(meter, "SLICE_BYTES", 1)  # so a call reads one block
    talk = Talk(home, budget=10)
    talk.spend(0.04, responses=2500)
    costs = []
    while not (said := stop("s1", talk.path, budget=10)):
        costs.append(session_cost.cost_usd("claude-code", "s1"))
        assert session_cost.is_floor("claude-code", "s1")
        assert len(costs) < 20
    assert costs == sorted(costs)
    assert costs[0] > 10
    assert "$100.00 at API prices" in said
    assert [row["cost_usd"] for row in spooled("decisions")] == [pytest.approx(100)]
    assert not session_cost.is_floor("claude-code", "s1")


@pytest.mark.parametrize("name", ["claude-code-2.1.358", "codex-0.177.4", "codex-0.63.0"])
def test_reading_a_file_a_call_comes_to_the_same_cost(name, home, monkeypatch):
    install(CAPTURES / name, home)
    sessions = spend_by_session()
    monkeypatch.setattr(meter, "READING_SECONDS", -1)
    monkeypatch.setattr(meter, "SLICE_BYTES", 1)
    for client, session, usd, _ in sessions:
        for _ in range(12):
            stop(session, next(home.rglob(f"*{session}.jsonl*"), None), client)
        assert (session_cost.cost_usd(client, session) or 0) == pytest.approx(usd)


def test_a_fork_does_not_pay_for_the_history_that_it_copied(home, monkeypatch):
    fork = Talk(home)
    fork.spend(30, responses=2)
    monkeypatch.setenv("TOKENOPS_NOW", stamp(1.5))
    assert stop("s1", fork.path, hook_event_name="SessionStart", source="fork") is None
    assert fork.turn(7) is None
    stop("s1", fork.path, hook_event_name="SessionStart", source="resume")
    assert fork.turn(1) is None
    assert session_cost.cost_usd("claude-code", "s1") == pytest.approx(8)


def test_the_hook_loads_no_slow_module(home):
    talk = Talk(home)
    talk.turn(1)
    talk.spend(1)
    given = {"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(talk.path)}
    done = tokenops("coach-hook", stdin=json.dumps(given), PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert session_cost.cost_usd("claude-code", "s1") == pytest.approx(2)
    assert "sqlite3" in loaded
    assert not loaded & {"inspect", "dataclasses", "hashlib", "ruamel.yaml", "polars"}


def test_a_model_with_no_rate_is_unknown_until_it_is_given_one(home):
    talk = Talk(home)
    assert talk.turn(60, model="homegrown") is None
    assert session_cost.cost_usd("claude-code", "s1") is None
    assert "$50.00+ at API prices" in talk.turn(50)
    rates = "rates: {acme: {homegrown: {input_per_million: 1, output_per_million: 1}}}"
    (home / ".config/tokenops").mkdir(parents=True)
    (home / ".config/tokenops/pricing.yaml").write_text(rates)
    stop("s1", talk.path)
    assert session_cost.cost_usd("claude-code", "s1") == pytest.approx(56)
    assert session_cost.unpriced_turns("claude-code", "s1") == 0


@pytest.mark.parametrize("damage", [b"", b"\xff garbage" * 500, b'{"tips": 3, "usd": []}'])
def test_damaged_state_is_made_again(home, damage):
    talk = Talk(home)
    talk.turn(20)
    for file in filter(Path.is_file, paths.data_dir().rglob("*")):
        file.write_bytes(damage)
    assert "$55.00" in talk.turn(35)


def test_a_session_whose_transcript_is_not_there_yet_says_nothing(home):
    assert stop("s1", home / "absent.jsonl") is None
    assert session_cost.cost_usd("claude-code", "s1") is None


def test_hooks_at_once_give_a_tip_once(home):
    talk = Talk(home, budget=None)
    talk.spend(30)
    given = json.dumps(
        {"hook_event_name": "Stop", "session_id": "s1"} | {"transcript_path": str(talk.path)}
    )
    write_snapshot()
    with ThreadPoolExecutor(20) as pool:
        said = list(pool.map(lambda _: tokenops("coach-hook", stdin=given).stdout, range(20)))
    assert [list(json.loads(each)) for each in said if each] == [["systemMessage"]]
    assert [row["percent"] for row in spooled("decisions")] == [50]
    assert session_cost.cost_usd("claude-code", "s1") == pytest.approx(30)


CURSOR = {
    "hook_event_name": "stop",
    "conversation_id": "c1",
    "generation_id": "g1",
    "model": "claude-sonnet-5-high",
    "model_id": "claude-sonnet-5",
    "workspace_roots": ["/work/shop"],
    "input_tokens": 41_000,
    "output_tokens": 720,
    "cache_read_tokens": 36_500,
    "cache_write_tokens": 1_900,
}


def test_cursor_turns_reach_spend_once_each_with_the_cache_taken_out_of_input(home):
    unreported = {"generation_id": "g2", "input_tokens": None, "output_tokens": None}
    for payload in (CURSOR, CURSOR, CURSOR | unreported):
        assert stop("c1", client="cursor", **payload) is None
    shutil.rmtree(paths.data_dir() / "coach")  # the lake knows a repeat even if the hook forgot
    stop("c1", client="cursor", **CURSOR)
    usd = (2_600 * 2 + 720 * 10 + 36_500 * 0.2 + 1_900 * 2.5) / 1e6
    [row] = tokenops_json("spend", "--by", "harness")["rows"]
    assert (row["key"], row["turns"], row["input_tokens"]) == ("cursor", 1, 2_600)
    assert row["api_equivalent_usd"] == pytest.approx(usd)
    assert session_cost.cost_usd("cursor", "c1") == pytest.approx(usd)
    assert read_home(("turns",))[0]["turns"]["directory"].to_list() == ["/work/shop"]


def test_a_tip_that_cursor_cannot_show_is_a_shadow_call(home):
    stop("c1", client="cursor", budget=0.01, **CURSOR)
    assert [(r["stage"], r["why"]) for r in spooled("decisions")] == [("shadow", "no_channel")]


def test_with_storage_off_tips_are_given_and_nothing_is_spooled(home):
    configure(storage__enabled=False)
    assert Talk(home).turn(100)
    stop("c1", client="cursor", **CURSOR)
    assert spooled("decisions") == spooled("turns") == []
