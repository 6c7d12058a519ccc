"""Reading on from where the last read stopped gives what one read would."""

import random
from pathlib import Path

import pytest

import lines
from lines import CLAUDE, CODEX, GEMINI, PI, append, claude_reply, encode, write
from readers.reading import LINE_CAPTURES, Refreshes, jobs, listed, merged, named, turns
from support import install

both_modes = pytest.mark.parametrize("activity", [False, True], ids=["usage", "everything"])


def assert_growing_gives_one_read(activity, cuts_of):
    """Each file grows from cut to cut, and is read after each."""
    at_once, growing = Refreshes(activity), Refreshes(activity)
    at_once.read()
    for job in jobs():
        path = Path(job.file.path)
        whole, size = path.read_bytes(), 0
        path.write_bytes(b"")
        cuts = cuts_of(whole) if path.suffix in (".jsonl", ".record") else []
        for cut in (*sorted(cuts), len(whole)):
            append(path, whole[size:cut])
            size = cut
            assert growing.read([job]).faults == []
    expected = at_once.tables()
    for name, rows in growing.tables().items():
        assert rows.rows() == expected[name].rows(), name
    assert len(expected["turns"])


@both_modes
@pytest.mark.parametrize("capture", LINE_CAPTURES, ids=lambda capture: capture.name)
def test_a_capture_may_be_cut_anywhere(home, capture, activity):
    install(capture, home)
    chance = random.Random(3)

    def cuts(whole):
        """One in each line: at its end, before its newline, after a brace, or anywhere."""
        start = 0
        for line in whole.splitlines(keepends=True):
            anywhere = chance.randrange(len(line))
            inside = chance.choice(
                [len(line), len(line) - 1, line.find(b"}", anywhere) + 1, anywhere]
            )
            # Only the line after Gemini's summary shows that it is no prompt.
            if b"Greeting work" not in line and b"additional context!" not in line:
                yield start + inside
            start += len(line)

    assert_growing_gives_one_read(activity, cuts)


@both_modes
def test_a_file_may_be_cut_at_every_byte(home, activity):
    call = lines.claude_call("m1", "Bash", {"command": "git commit -m é"}, gitBranch="main")
    result = lines.claude_result("m1", "[new 0123abc] é", gitBranch="new", cwd="/work")
    nested = {"agentId": "a1", "message": claude_reply("m2", session="other")}
    write(home / CLAUDE / "s1.jsonl", call, result, lines.claude_line("progress", data=nested))
    compacted = lines.codex_line("compacted", compaction_response_id="r1")
    codex = lines.codex_count(10, 10), lines.codex_record("r1", 10), compacted
    write(home / CODEX / "a.jsonl", lines.codex_meta("t1"), *codex)

    assert_growing_gives_one_read(activity, lambda whole: range(1, len(whole)))


RECORDS = {
    CLAUDE: claude_reply("m1"),
    CODEX: lines.codex_count(15, 15),
    GEMINI: lines.gemini_reply("m1"),
    PI: lines.pi_reply("m1"),
}


@pytest.mark.parametrize("folder", RECORDS)
def test_a_half_written_line_is_no_fault_and_counts_once_it_is_whole(home, folder):
    line, refreshes = encode(RECORDS[folder]), Refreshes()
    path = write(home / folder / "a.jsonl", line[:-9])
    assert turns("tokens") == []
    assert refreshes.read().positions[0][1].offset == 0

    append(path, line[-9:-1])
    assert turns("tokens") == [15]
    refreshes.read()

    append(path, b"\n")
    assert refreshes.read().positions[0][1].offset == len(line)
    assert len(refreshes.tables()["turns"]) == 1


def test_a_last_line_that_can_never_become_a_record_is_damage(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"), b"\0" * 100)

    assert named(Refreshes().read().faults) == [("damaged", "s1.jsonl", 1)]


def replies(numbers):
    return [claude_reply(f"m{n:03}", 10, n) for n in numbers]


def test_only_what_was_appended_is_read_again(home):
    path, refreshes = write(home / CLAUDE / "s1.jsonl", *replies(range(100, 200))), Refreshes()
    refreshes.read()
    append(path, *replies([200]))

    assert listed(merged([refreshes.read()])["turns"], "output_tokens") == [200]


@pytest.mark.parametrize(
    "numbers",
    [
        pytest.param([*range(100, 150), 999], id="shorter"),
        pytest.param([*range(100, 150), *range(155, 200), *range(900, 905)], id="the same size"),
        pytest.param([*range(100, 150), *range(155, 200), *range(900, 920)], id="longer"),
        pytest.param([999, *range(101, 201)], id="another first line"),
    ],
)
def test_a_rewritten_file_is_read_from_the_top(home, numbers):
    path, refreshes = write(home / CLAUDE / "s1.jsonl", *replies(range(100, 200))), Refreshes()
    refreshes.read()
    write(path, *replies(numbers))

    assert listed(merged([refreshes.read()])["turns"], "output_tokens") == sorted(numbers)
    assert len(refreshes.tables()["turns"]) == len({*range(100, 200), *numbers})


def test_calls_that_are_never_answered_do_not_grow_the_cursor(home):
    def cursor_after(calls):
        write(
            home / CLAUDE / "s1.jsonl", *(lines.claude_call(f"{n:04}", "Read", {}) for n in calls)
        )
        return len(Refreshes().read().positions[0][1].state)

    assert cursor_after(range(2000)) == cursor_after(range(500))
