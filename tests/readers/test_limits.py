"""Huge and hostile input: memory stays bounded, and time grows no faster than size."""

import json
import os
import subprocess
import sys
import time

import pytest
import zstandard

import lines
from lines import CLAUDE, CODEX, GEMINI, append, claude_call, claude_reply, encode, write
from readers.reading import Refreshes, jobs, named, read_both_ways, turns

MB = 1 << 20
PEAK = """
import json, resource, sys
from tokenops.pipelines.discovery import find_files
import msgspec
from tokenops.pipelines.extract import Job, Wanted, read_batch
from tokenops.pipelines.readers.known import AGENTS

jobs = [Job(file, "a1") for file in find_files(AGENTS.values())[0]]
batch = read_batch(jobs, Wanted(True, b"key"))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak >>= 20 if sys.platform == "darwin" else 10
ids = msgspec.msgpack.decode(batch.tables["turns"])[0]
print(json.dumps([len(ids), [f.kind for f in batch.faults], peak]))
"""
# Linux starts a child's peak at its parent's size, so a small process comes between.
LAUNCH = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"


def read_in_a_process():
    """The number of turns, the kinds of fault, and the most megabytes held."""
    command = [sys.executable, "-S", "-c", LAUNCH, sys.executable, "-P", "-c", PEAK]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_a_line_over_the_limit_is_skipped_without_being_held(home):
    path = write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    os.truncate(path, 300 * MB)
    append(path, b"\n", claude_reply("m2"))
    os.truncate(write(home / GEMINI / "a.json"), 300 * MB)
    os.truncate(lines.opencode_file(home, "m1", {}), 300 * MB)

    counted, faults, peak = read_in_a_process()

    assert (counted, faults) == (2, ["oversized"] * 3)
    assert peak < 100


def test_a_file_larger_than_the_memory_used_is_streamed(home):
    filler = encode(lines.codex_line("response_item", text="x" * MB))
    (home / CODEX).mkdir(parents=True)
    with zstandard.open(home / CODEX / "a.jsonl.zst", "wb") as stream:
        for number in range(300):
            stream.write(filler + encode(lines.codex_record(f"r{number}", 10)))

    counted, faults, peak = read_in_a_process()

    assert (counted, faults) == (300, [])
    assert peak < 150


def test_a_50_mb_line_counts(home):
    huge = encode(claude_reply("m2", content=[{"type": "text", "text": "TEXT"}]))
    huge = huge.replace(b"TEXT", b"x" * 50 * MB)
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"), huge, claude_reply("m3"))

    assert turns("response_id") == ["m1", "m2", "m3"]


def test_a_long_line_in_a_compressed_file_counts(home):
    long = encode(lines.codex_record("r2", 20, note="TEXT")).replace(b"TEXT", b"x" * 18 * MB)
    records = encode(lines.codex_record("r1", 10), long, lines.codex_record("r3", 30))
    write(home / CODEX / "a.jsonl.zst", zstandard.compress(records))

    assert turns("tokens") == [10, 20, 30]


def seconds_to_read(path, records):
    write(path, *records)
    listing, times = jobs(), []
    for _ in range(2):
        start = time.thread_time()
        Refreshes(activity=False).read(listing)
        Refreshes(activity=True).read(listing)
        times.append(time.thread_time() - start)
    return min(times)


def assert_linear(path, records_of, size):
    small, large = (seconds_to_read(path, records_of(n)) for n in (size // 8, size))
    assert large < 24 * small + 0.01  # 8 times as long if linear, and 64 times if quadratic


@pytest.mark.parametrize(
    ("piece", "size"),
    [
        ('{"a":1}', 50_000),
        *((piece, 800_000) for piece in ('{"a":1},', '{"a":', '{"a":"x', '{"', "{ ")),
        *((piece, 800_000) for piece in ('"usage"', "\\", "\0")),
    ],
)
def test_a_hostile_line_takes_linear_time(home, piece, size):
    def records(size):
        return [claude_reply("m1"), b'x"usage"' + piece.encode() * (size // len(piece)) + b"\n"]

    assert_linear(home / CLAUDE / "s1.jsonl", records, size)


@pytest.mark.parametrize(
    "piece",
    [
        *(";a=", "(a=b", " ", "\n", ";/", "git -c ", "git push ", "git --a", "(sed", ";rm -", ">"),
        *("a=' ", "drop ", "[", "[a 0123456", "a.", "no", "*** Add File: ", ";a", "please "),
    ],
)
def test_hostile_commands_results_and_prompts_take_linear_time(home, piece):
    def records(size):
        text = piece * (size // len(piece))
        command = f"git commit test rm push drop sed stash fmt {text}"
        return [
            lines.claude_prompt(text),
            claude_call("m1", "Bash", {"command": command}),
            lines.claude_result("m1", text),
            claude_call("m2", "apply_patch", text),
            claude_reply("m3", cwd=text),
        ]

    assert_linear(home / CLAUDE / "s1.jsonl", records, 16_000)


def test_damaged_messages_inside_damaged_messages_are_not_followed(home):
    message = lines.gemini_reply("m0")
    for depth in range(1, 60):
        message = lines.gemini_reply(f"m{depth}") | {"toolCalls": 5, "messages": [message]}
    write(home / GEMINI / "a.jsonl", message)

    tables, faults = read_both_ways()

    assert (len(tables["turns"]), named(faults)) == (2, [("damaged", "a.jsonl", 1)])
