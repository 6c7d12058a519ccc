"""What fuzzing found, and that each target still runs."""

import json

import pytest
from boundaries.bounded import configure, hook, rule
from coaching import stop

from fuzz.targets import TARGETS, prepare_home
from lines import CLAUDE, claude_line, claude_reply, write
from readers.reading import merged, named, turns, wanted
from support import NOW
from tokenops.pipelines.discovery import find_files
from tokenops.pipelines.extract import Job, read_batch
from tokenops.pipelines.readers.blocks import BLOCK_BYTES
from tokenops.pipelines.readers.known import SPOOL
from tokenops.settings import spool


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_passes_its_first_seed(home, monkeypatch, name):
    monkeypatch.chdir(home)
    prepare_home()
    target = TARGETS[name]
    lines = next(iter(target.seeds()))
    assert all(isinstance(json.loads(line), dict) for line in lines)
    target.run(0, b"\n".join(lines))


@pytest.mark.parametrize("odd", ["\ud800", "\0"], ids=["half a character", "NUL"])
def test_a_name_that_no_file_can_have_lifts_no_boundary_and_stops_no_hook(home, odd):
    configure(rule(require="deny"))
    calls = (
        ({"command": f"rm {odd}"}, "/"),
        ({"command": "rm a"}, odd),
        ({"cmd": f"cd ~{odd}"}, "/"),
    )
    assert all(hook("Bash", given, cwd=cwd).refuse for given, cwd in calls)
    assert stop("s1", f"{home}/{odd}.jsonl") is None


@pytest.mark.parametrize("tokens", [2**63, 10**400, -1], ids=["wide", "huge", "negative"])
def test_a_spooled_count_out_of_range_costs_only_its_row(tokens):
    row = {"input_tokens": 1, "cache_read_tokens": 0, "cache_write_tokens": 0}
    for output in (tokens, 5):
        spool.append("turns", **row, output_tokens=output, model="m", provider=None)

    batch = read_batch([Job(file, "a1") for file in find_files([SPOOL])[0]], wanted(True))

    assert merged([batch])["turns"]["output_tokens"].to_list() == [5]
    assert named(batch.faults) == [("damaged", f"{NOW:%F}.jsonl", 1)]


def test_a_side_call_in_a_transcript_is_the_same_turn_however_it_is_read(home):
    halves = {"sent": {"model": "m"}}, {"came": {"requestId": "r", "usage": {"output_tokens": 7}}}
    calls = (claude_line("attachment", attachment={"type": "model_call"} | each) for each in halves)
    write(home / CLAUDE / "s1.jsonl", claude_line("system"), *calls)

    assert turns("tokens") == [7]


@pytest.mark.parametrize("before", [0, BLOCK_BYTES], ids=["one block", "two"])
@pytest.mark.parametrize("between", [0, BLOCK_BYTES], ids=["near", "far"])
def test_a_session_resumed_by_a_later_version_keeps_its_route(home, before, between):
    def filler(size):
        return claude_line("system", content="x" * size)

    route = {"type": "api-request-route", "provider": "firstParty", "credential": "key"}
    old = claude_reply("m1"), filler(before), claude_reply("m2", at=1)
    new = route, filler(between), claude_reply("m3", at=2) | {"requestRef": "r"}
    write(home / CLAUDE / "s1.jsonl", *old, *new)

    assert turns("credential") == [None, None, "key"]
