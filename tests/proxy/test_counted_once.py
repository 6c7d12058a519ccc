"""A response that both the proxy and a transcript saw."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import polars as pl
import pytest

from support import CAPTURES, NOW, TOKENS, frame, install, read_home
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.partitions import span, upsert
from tokenops.settings import spool
from tokenops.transforms import identity
from tokenops.transforms.identity import merged

USED = {"input_tokens": 11, "cache_read_tokens": 700, "output_tokens": 50, "time": NOW}
PROXIED = USED | {"turn_id": "r:11", "response_id": "r", "source": "proxy", "session_id": "s"}
PROXIED |= {"latency_ms": 900, "execution_id": "e", "account": "ours", "reader_version": 9}
PROXIED |= {"harness": "api", "model": "small"}
LOGGED = USED | {"source": "agent", "session_id": "s", "account": "theirs", "directory": "/shop"}
LOGGED |= {"model": "small"}
SAME_ID = {"turn_id": "r:11", "response_id": "r"}


def lake_after(*arrivals):
    lake = frame("turns").collect()
    for rows in arrivals:
        lake = merged(lake, frame("turns", *rows).collect(), "turn_id")
    return lake


@pytest.mark.parametrize(
    "logged",
    [
        pytest.param(SAME_ID, id="by the vendor's id"),
        pytest.param(SAME_ID | {"output_tokens": 3}, id="logged before its last count"),
        pytest.param(SAME_ID | {"session_id": "parent"}, id="in another session"),
        pytest.param({"turn_id": "own"}, id="logged without the vendor's id"),
        pytest.param({"turn_id": "req_1:11", "response_id": "req_1"}, id="a side call"),
    ],
)
def test_it_counts_once_with_the_best_of_both_in_any_order(logged):
    logged = LOGGED | logged
    orders = [[[row] for row in order] for order in permutations([PROXIED, logged])]
    for arrivals in ([[PROXIED, logged]], *orders, orders[0] * 2, orders[1] * 2):
        [turn] = lake_after(*arrivals).to_dicts()
        both = {"latency_ms": 900, "execution_id": "e", "output_tokens": 50, "response_id": "r"}
        assert turn.items() >= (logged | both).items()


@pytest.mark.parametrize(
    "logged",
    [
        pytest.param({"response_id": "other"}, id="another response of the same size"),
        pytest.param({"output_tokens": 51}, id="other counts"),
        pytest.param({"time": NOW - timedelta(minutes=2)}, id="another time"),
    ],
)
def test_a_turn_that_is_only_alike_is_another(logged):
    assert lake_after([PROXIED], [LOGGED | {"turn_id": "own"} | logged]).height == 2


def test_one_logged_turn_stands_for_one_proxied_turn():
    again, logged = PROXIED | {"turn_id": "r2:11", "response_id": "r2"}, LOGGED | {"turn_id": "own"}
    assert lake_after([PROXIED, again, logged], [again], [PROXIED]).height == 2


def test_equal_requests_made_at_once_each_find_a_twin():
    proxied = [PROXIED | {"turn_id": f"r{n}:11", "response_id": f"r{n}"} for n in range(4)]
    logged = [LOGGED | {"turn_id": f"own{n}"} for n in range(3)]
    for arrivals in ([proxied + logged], [proxied, logged], [logged, proxied, proxied, logged]):
        lake = lake_after(*arrivals)
        assert sorted(lake["response_id"]) == ["r0", "r1", "r2", "r3"]
        assert sorted(lake["source"]) == ["agent"] * 3 + ["proxy"]


def test_a_transcript_read_again_does_not_swallow_an_identical_retry():
    retry, logged = PROXIED | {"turn_id": "a:11", "response_id": "a"}, LOGGED | {"turn_id": "own"}
    assert lake_after([PROXIED, logged], [retry], [logged]).height == 2


def test_one_agents_call_is_not_another_agents_turn():
    logged = LOGGED | {"turn_id": "own", "harness": "opencode"}
    assert lake_after([PROXIED | {"harness": "codex"}, logged]).height == 2


@pytest.mark.parametrize(("served", "kept"), [("tiny", "tiny"), ("small-2026-04-23", "small")])
def test_a_routed_turn_has_the_model_that_answered(served, kept):
    proxied, logged = [PROXIED | {"model": served}], [LOGGED | SAME_ID]
    for arrivals in ([proxied, logged, logged], [logged, proxied, logged]):
        assert lake_after(*arrivals)["model"].to_list() == [kept]


@pytest.mark.parametrize("order", [1, -1])
def test_twins_on_two_sides_of_a_months_edge_count_once(order):
    edge, second = datetime(2026, 9, 1, tzinfo=UTC), timedelta(seconds=1)
    rows = [LOGGED | {"turn_id": "own", "time": edge - second}, PROXIED | {"time": edge + second}]
    (lake := configured_lake()).begin()
    for row in rows[::order] * 2:
        upsert(lake, "turns", frame("turns", row).collect(), None)
    assert span(lake, "turns") == (1, edge - second, edge - second)


def test_no_twin_is_looked_for_without_a_proxied_turn(monkeypatch):
    monkeypatch.delattr(identity, "_named_as_in_transcripts")
    logged = [LOGGED | {"turn_id": name} for name in "ab"]
    assert lake_after(logged, logged).height == 2


def test_a_better_reader_keeps_what_the_proxy_measured():
    lake = lake_after([PROXIED], [LOGGED | SAME_ID | {"reader_version": 1}])
    fresh = frame("turns", LOGGED | SAME_ID | {"reader_version": 2}).collect()
    after = merged(lake, fresh, "turn_id", pl.col("reader_version") < 2)
    assert after.select("reader_version", "latency_ms", "execution_id").rows() == [(2, 900, "e")]


@pytest.mark.parametrize("capture", ["claude-code-2.1.358", "codex-0.63.0", "opencode-1.19.5"])
def test_a_capture_keeps_its_totals_when_every_turn_was_proxied_too(capture, home):
    install(CAPTURES / capture, home)
    before = read_home(["turns"])[0]["turns"]
    for number, turn in enumerate(before.to_dicts()):
        named = (turn["response_id"] or "").startswith("msg_")
        ids = (turn["turn_id"], turn["response_id"]) if named else (f"r{number}",) * 2
        spool.append(
            "turns",
            **dict(zip(("id", "response_id"), ids, strict=True)),
            **{name: turn[name] for name in (*TOKENS, "model", "provider")},
            at=round(turn["time"].timestamp() * 1000) + 2000,
            source="proxy",
            harness="api",
            latency_ms=2500,
            execution_id="e",
        )
    after = read_home(["turns"])[0]["turns"]
    same = ("turn_id", "session_id", "source", "time", *TOKENS)
    assert sorted(after.select(same).rows()) == sorted(before.select(same).rows())
    assert set(after["execution_id"]) == {"e"}
