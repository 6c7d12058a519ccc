"""Damage costs only itself, and is reported."""

import copy
import json
import random
import sys

import pytest
import zstandard

import lines
from lines import CLAUDE, CODEX, GEMINI, PI, claude_call, claude_reply, encode, write
from readers.reading import (
    ALL_CAPTURES,
    Refreshes,
    listed,
    merged,
    named,
    read_both_ways,
    turns,
)
from support import install, read_home
from tokenops.transforms.contracts.base import contract_of

# For each agent, a response with a given output, and where its time, model and input count are.
AGENTS = {
    CLAUDE: (lambda n: claude_reply(f"m{n}", 10, n), "message.model", "message.usage.input_tokens"),
    CODEX: (
        lambda n: lines.codex_record(f"r{n}", n * 10),
        "payload.model",
        "payload.usage.input_tokens",
    ),
    GEMINI: (lambda n: lines.gemini_reply(f"m{n}", 10, n), "model", "tokens.input"),
    PI: (lambda n: lines.pi_reply(f"m{n}", 10, n), "message.model", "message.usage.input"),
}
each_agent = pytest.mark.parametrize("folder", AGENTS, ids=lambda folder: folder.split("/")[0])


def changed(record, path, value):
    holder = record = copy.deepcopy(record)
    *outer, last = path.split(".") if isinstance(path, str) else path
    for key in outer:
        holder = holder[key]
    holder[last] = value
    return record


def between_two_turns(home, folder, *middle):
    """The outputs counted, 1 and 3 being those of the sound lines, and the damage reported."""
    reply = AGENTS[folder][0]
    write(home / folder / "a.jsonl", reply(1), *middle, reply(3))
    tables, faults = read_both_ways()
    assert {fault.kind for fault in faults} <= {"damaged"}
    return listed(tables["turns"], "output_tokens"), sum(fault.times for fault in faults)


WHOLE = encode(claude_reply("m2", 10, 2))
OTHER = encode(claude_reply("m4", 10, 4))


@pytest.mark.parametrize(
    ("middle", "recovered", "damaged"),
    [
        pytest.param(OTHER[:-20] + WHOLE, [2], 1, id="cut, then whole"),
        pytest.param(WHOLE[:-1] + OTHER[:-20] + b"\n", [2], 1, id="whole, then cut"),
        pytest.param(WHOLE[:-1] + OTHER, [2, 4], 0, id="two on a line"),
        pytest.param(b"\0" * 4096 + WHOLE, [2], 1, id="NULs first"),
        pytest.param(WHOLE[:-1] + b"\0\0\n", [2], 1, id="NULs last"),
        pytest.param(b"[]\nnull\n7\nwords\n", [], 4, id="no objects"),
        pytest.param(b"\n \r\n{}\n", [], 0, id="nothing"),
        pytest.param(changed(claude_reply("m2"), "message.usage", None), [], 1, id="null usage"),
        pytest.param(changed(claude_reply("m2"), "message", "text"), [], 1, id="no message"),
        pytest.param(changed(claude_reply("m2"), "message.id", [1]), [], 1, id="an odd id"),
        pytest.param(WHOLE.replace(b'"usage"', b'\n"usage"'), [], 2, id="split over two lines"),
        pytest.param({"type": "new", "message": 5, "timestamp": []}, [], 0, id="a new type"),
        pytest.param(b'{"a":' * 100_000 + b"\n", [], 1, id="deep objects"),
        pytest.param(b"[" * 100_000 + WHOLE, [2], 1, id="deep arrays, then whole"),
        pytest.param(b'{"a":[' + b'"if {",' * 999 + WHOLE, [2], 1, id="cut code, then whole"),
    ],
)
def test_whole_records_are_recovered_and_the_rest_counted(home, middle, recovered, damaged):
    assert between_two_turns(home, CLAUDE, middle) == (sorted([1, 3, *recovered]), damaged)


@each_agent
def test_a_whole_record_survives_a_record_cut_at_any_byte_before_it(home, folder):
    reply = AGENTS[folder][0]
    cut = encode(reply(999)).rstrip()
    ends = range(1, len(cut))
    write(home / folder / "a.jsonl", *(cut[:end] + encode(reply(end)) for end in ends))

    tables, faults = read_both_ways()

    assert listed(tables["turns"], "output_tokens") == list(ends)
    assert named(faults) == [("damaged", "a.jsonl", len(ends))]


@pytest.mark.parametrize("text", [rb"\ud83d", "\u2028\u0085".encode(), b"\xff", b"\x1b\t\r"])
def test_odd_text_costs_neither_turn_nor_prompt_nor_call(home, text):
    prompt, call = lines.claude_prompt("a TEXT"), claude_call("m1", "Bash", {"command": "TEXT"})
    records = encode(prompt, call | {"gitBranch": "TEXT"}, lines.claude_result("m1", "TEXT"))
    write(home / CLAUDE / "s1.jsonl", records.replace(b"TEXT", b"x" + text + b"y"))

    tables, faults = read_both_ways()

    assert (len(tables["turns"]), len(tables["instructions"]), faults) == (1, 1, [])
    assert listed(tables["steps"], "outcome") == ["ok"]


@each_agent
def test_a_count_that_cannot_be_true_costs_its_record(home, folder):
    reply, _, count = AGENTS[folder]
    odd = [-1, 10**13, 2**64, 10**400, 1.5, float("nan"), float("inf"), "many", True, [], {}]

    records = (changed(reply(2), count, value) for value in odd)

    assert between_two_turns(home, folder, *records) == ([1, 3], len(odd))


@each_agent
@pytest.mark.parametrize("value", ["10", 10.0, None])
def test_a_count_in_another_spelling_is_read(home, folder, value):
    reply, _, count = AGENTS[folder]

    assert between_two_turns(home, folder, changed(reply(2), count, value)) == ([1, 2, 3], 0)


@each_agent
def test_an_odd_field_beside_the_counts_costs_only_that_field(home, folder):
    reply, model, _ = AGENTS[folder]

    assert between_two_turns(home, folder, changed(reply(2), model, {"a": 1})) == ([1, 2, 3], 1)


@each_agent
def test_a_time_that_cannot_be_true_costs_its_record(home, folder):
    odd = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2027-02-30T00:00:00Z"]
    odd += ["", "noon", -1, 1e18, None, {}]

    records = (AGENTS[folder][0](2) | {"timestamp": value} for value in odd)

    assert between_two_turns(home, folder, *records) == ([1, 3], len(odd))


@pytest.mark.parametrize(
    "spelling",
    [
        "2027-01-03T11:00:00.000000001Z",
        "2027-01-03T16:30:00+05:30",
        "2027-01-03 11:00:00z",
        "2027-01-03T11:00:00",
        lines.START.timestamp(),
    ],
)
def test_a_time_in_another_spelling_is_read(home, spelling):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1", timestamp=spelling))

    assert turns("time") == [lines.START]


@pytest.mark.parametrize(
    "resets",
    [
        {"resets_at": lines.moment(60).timestamp() + 0.0001},
        {"resets_at": lines.stamp(60)},
        {"resets_in_seconds": 60},
    ],
)
def test_a_windows_reset_is_read_in_each_spelling(home, resets):
    limits = {"primary": {"used_percent": 5} | resets, "secondary": {"used_percent": 1790000000}}
    write(home / CODEX / "a.jsonl", lines.codex_count(10, 10, rate_limits=limits))

    tables, faults = read_both_ways()

    assert listed(tables["readings"], "used_percent", "resets_at") == [(5, lines.moment(60))]
    assert (len(tables["turns"]), faults) == (1, [])


def test_odd_limits_do_not_cost_the_usage_beside_them(home):
    write(home / CODEX / "a.jsonl", lines.codex_count(10, 10, rate_limits={"primary": "full"}))

    tables, faults = read_both_ways()

    assert (len(tables["turns"]), named(faults)) == (1, [("damaged", "a.jsonl", 1)])


@pytest.mark.parametrize("number", [b"1e999", b"9" * 5000], ids=["float", "integer"])
def test_a_call_that_cannot_be_decoded_does_not_cost_its_turn(home, number):
    call = encode(claude_call("m2", "Read", {"limit": "NUMBER"})).replace(b'"NUMBER"', number)

    assert between_two_turns(home, CLAUDE, call) == ([1, 3, 5], 1)


def test_arguments_nested_to_the_interpreters_limit_never_raise(home):
    limit = sys.getrecursionlimit()
    depths = range(limit - 150, limit + 1)
    calls = (
        encode(claude_call(f"{tool}{n}", tool, {key: "DEEP"})).replace(
            b'"DEEP"', b"[" * n + b"]" * n
        )
        for tool, key in (("Read", "offset"), ("Bash", "command"))
        for n in depths
    )
    write(home / CLAUDE / "s1.jsonl", *calls, claude_reply("last"))

    tables, faults = read_home()

    assert "last" in tables["turns"]["response_id"]
    assert len(tables["turns"]) - 1 + sum(fault.times for fault in faults) >= 2 * len(depths)


def test_gemini_usage_under_an_unknown_type_is_reported(home):
    renamed = lines.gemini_reply("m2") | {"type": "model"}

    assert between_two_turns(home, GEMINI, renamed) == ([1, 3], 1)


def test_one_damaged_message_does_not_cost_a_gemini_document(home):
    messages = [lines.gemini_reply("m1"), 7, lines.gemini_reply("m2", -1), lines.gemini_reply("m3")]
    write(home / GEMINI / "a.json", b"\xef\xbb\xbf", lines.gemini_header(messages=messages))
    write(home / GEMINI / "cut.json", encode(lines.gemini_header(messages=messages))[:-9])

    tables, faults = read_both_ways()

    assert listed(tables["turns"], "turn_id") == ["m1", "m3"]
    assert named(faults) == [("damaged", "a.json", 2), ("damaged", "cut.json", 1)]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda packed: packed[:-1], id="cut by a byte"),
        pytest.param(lambda packed: packed[: len(packed) * 3 // 4], id="cut short"),
        pytest.param(lambda packed: packed + b"not zstandard", id="junk after it"),
    ],
)
def test_a_spoiled_zst_file_is_named_and_what_came_before_counts(home, spoil):
    records = [lines.codex_record(f"r{n}", 10, note=str(n**40)) for n in range(2000)]
    packer = zstandard.ZstdCompressor(write_checksum=True)
    write(home / CODEX / "a.jsonl.zst", spoil(packer.compress(encode(*records))))

    tables, faults = read_both_ways()

    assert named(faults) == [("unreadable", "a.jsonl.zst", 1)]
    assert len(tables["turns"]) > 1000


def test_a_file_that_is_not_zst_at_all_is_named(home):
    write(home / CODEX / "a.jsonl.zst", lines.codex_count(10, 10))

    assert named(read_both_ways()[1]) == [("unreadable", "a.jsonl.zst", 1)]


ODD = [
    None,
    True,
    -1,
    0,
    2**63,
    1.5,
    "",
    "\0",
    "\ud83d",
    "x" * 5000,
    [],
    [None],
    [[]],
    {},
    {"a": 1},
]
ODD += ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list) and len(path) < 5:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def mutated(record, chance):
    return changed(record, chance.choice(list(places(record))[1:]), chance.choice(ODD))


def test_mutated_captures_never_raise_and_keep_every_contract(home):
    for capture in ALL_CAPTURES:
        install(capture, home)
    chance, batches = random.Random(7), []
    for path in sorted(home.rglob("*.json")):
        if "storage" in path.parts or "chats" in path.parts:
            write(path, mutated(json.loads(path.read_bytes()), chance))
    for path in sorted([*home.rglob("*.jsonl"), *home.rglob("*.record")]):
        small = [json.loads(line) for line in path.read_bytes().splitlines() if len(line) < 3000]
        write(path, *(mutated(record, chance) for record in small for _ in range(3)))

    for activity in (True, False):
        refreshes = Refreshes(activity)
        batches.append(refreshes.read())
        refreshes.read()  # what was kept with each cursor can be read back

    full, usage = (merged([batch]) for batch in batches)
    for name, rows in full.items():
        contract_of(name).validate(rows)
    assert usage["turns"].rows() == full["turns"].rows()
    assert {fault.kind for fault in batches[0].faults} == {"damaged"}


@each_agent
def test_a_mutated_record_never_costs_its_neighbours(home, folder):
    reply = AGENTS[folder][0]
    odd = [changed(reply(2), path, value) for path in list(places(reply(2)))[1:] for value in ODD]
    sound = range(10, 10 + len(odd))
    for n, record in zip(sound, odd, strict=True):
        if n % 10 == 0:  # so that some are the first line of a file
            path = write(home / folder / f"{n}.jsonl")
        lines.append(path, record, reply(n))

    assert set(sound) <= set(read_both_ways()[0]["turns"]["output_tokens"])
