"""What must never change a total, tried on the captures."""

import json
import random
import shutil
import subprocess
import sys

import msgspec
import pytest

from readers.reading import (
    ALL_CAPTURES,
    LINE_CAPTURES,
    jobs,
    merged,
    read_both_ways,
    snapshot,
    totals,
    wanted,
)
from support import TOKENS, install
from tokenops.pipelines.extract import Batch, read_batch


def shuffled(value, chance):
    if isinstance(value, dict):
        return {key: shuffled(value[key], chance) for key in chance.sample(list(value), len(value))}
    return [shuffled(item, chance) for item in value] if isinstance(value, list) else value


def respelled(lines, chance):
    for line in lines:
        spacing = chance.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")])
        record = shuffled(json.loads(line), chance)
        text = json.dumps(record, separators=spacing, ensure_ascii=chance.random() < 0.5)
        yield b" " * chance.randrange(3) + text.encode() + b"\n" * chance.randint(1, 2)


def repeated(lines, chance):
    for number, line in enumerate(lines):
        yield line * chance.randint(1, 2) + lines[chance.randint(0, number)]


def from_windows(lines, chance):
    return [b"\xef\xbb\xbf", b"".join(lines).replace(b"\n", b"\r\n").rstrip()]


def run_together(lines, chance):
    return [line.rstrip() if chance.random() < 0.2 else line for line in lines]


def twice(lines, chance):
    return lines * 2


@pytest.mark.parametrize("change", [respelled, repeated, from_windows, run_together, twice])
@pytest.mark.parametrize("capture", LINE_CAPTURES, ids=lambda capture: capture.name)
def test_how_lines_are_written_changes_no_total(home, capture, change):
    truth, chance = install(capture, home), random.Random(capture.name)
    for path in sorted([*home.rglob("*.jsonl"), *home.rglob("*.record")]):
        path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True), chance)))

    tables, faults = read_both_ways()

    assert (totals(tables["turns"]), faults) == (truth["total"], [])


@pytest.mark.parametrize("capture", ALL_CAPTURES, ids=lambda capture: capture.name)
def test_copying_files_and_reading_them_in_any_order_changes_no_row(home, capture):
    install(capture, home)
    chance, expected = random.Random(capture.name), merged([read_batch(jobs(), wanted(True))])
    for file, *_ in jobs():
        folder, _, name = file.path.rpartition("/")
        shutil.copyfile(file.path, f"{folder}/{name.replace('.', ' copy.', 1)}")
    mixed = chance.sample(listing := jobs(), len(listing))

    tables = merged(read_batch(mixed[start::3], wanted(True)) for start in range(3))

    assert {n: rows.drop("file_id").rows() for n, rows in tables.items()} == {
        n: rows.drop("file_id").rows() for n, rows in expected.items()
    }


def install_one_of_each(home):
    names = ("claude-code-2.1.358", "codex-0.177.4", "codex-0.63.0", "gemini-cli-0.72.0")
    names += ("opencode-1.1.65", "opencode-2.2.5", "pi-0.73.1")
    truths = [install(capture, home)["total"] for capture in ALL_CAPTURES if capture.name in names]
    return {name: sum(truth[name] for truth in truths) for name in ("turns", *TOKENS)}


def test_agents_side_by_side_add_up_and_nothing_is_written(home):
    truth = install_one_of_each(home)
    before = snapshot(home)

    assert totals(read_both_ways()[0]["turns"]) == truth
    assert snapshot(home) == before


WITH_WORKERS = """
import multiprocessing, sys
import msgspec
from tokenops.pipelines import extract
from tokenops.pipelines.discovery import find_files
from tokenops.pipelines.readers.known import AGENTS

extract.start_method = lambda size: sys.argv[1]
extract.BATCH_BYTES = 1 << 20
jobs = [extract.Job(file, "a1") for file in find_files(AGENTS.values())[0]]
with extract.reading(jobs, extract.Wanted(True, b"key")) as batches:
    assert multiprocessing.active_children() and "polars" not in sys.modules
    sys.stdout.buffer.write(msgspec.msgpack.encode(list(batches)))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_workers_give_the_rows_that_the_process_itself_does(home, method):
    install_one_of_each(home)
    command = [sys.executable, "-P", "-c", WITH_WORKERS, method]

    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout

    batches = msgspec.msgpack.decode(output, type=list[Batch])
    assert len(batches) > 2
    expected = merged([read_batch(jobs(), wanted(True))])
    for name, rows in merged(batches).items():
        assert rows.rows() == expected[name].rows(), name
