"""The filter: its operations, its promises on any input, and its rules on real output."""

import random
import re
import shlex
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from fmt.corpus import RUNS, filtered, tables
from support import ROOT
from tokenops.guards.fmt.filtering import (
    BUILT_IN,
    LEVELS,
    Filter,
    command_names,
    formatter_for,
    passes_unchanged,
)
from tokenops.guards.fmt.rule_files import FOLDER, read_rules
from tokenops.guards.fmt.sieve import LONGEST_LINE


def sections(name):
    parts = Path(__file__).with_name(name).read_bytes().split(b"\n$ ")[1:]
    return {head.decode(): lines for head, *lines in map(bytes.splitlines, parts)}


SAMPLES, CRITICAL = sections("samples.txt"), sections("critical.txt")
# Each formatter's texts: both streams of its captures, or else its sample.
TEXTS = {name: [b"".join(line[2:] + b"\n" for line in lines)] for name, lines in SAMPLES.items()}
for run in RUNS:
    TEXTS.setdefault(run.formatter.name, []).extend(filter(None, [run.stdout, run.stderr]))


def through(command, data, level="balanced", custom=()):
    return filtered(formatter_for(command.split(), custom), level, data)[0]


def in_pieces(formatter, level, data, chance):
    stream, out, at = Filter(formatter, level), b"", 0
    while at < len(data):
        size = chance.choice([1, 2, 7, 60, 900, LONGEST_LINE + 1])
        out += stream.feed(data[at : at + size])
        at += size
    return out + stream.finish(), stream.dropped


def test_every_formatter_has_rules_output_and_critical_lines():
    files = {path.stem for path in Path(FOLDER).glob("*.txt")}
    assert set(BUILT_IN) == files == set(TEXTS) == set(CRITICAL) - {"any"}
    assert {formatter_for([name]).name for name in command_names()} == files
    kinds = {rule[:2] for name in BUILT_IN for rule in read_rules(name)}
    noise = [b"drop", b"block", b"count", b"heading"]
    assert kinds <= {("", b"critical"), *((level, each) for level in LEVELS[1:] for each in noise)}


@pytest.mark.parametrize(
    ("raw", "clean", "dropped"),
    [
        pytest.param(b"", b"", 0, id="nothing"),
        pytest.param(b"\x1b[1;31mred\x1b[0m  \n", b"red\n", 0, id="colour and trailing space"),
        pytest.param(b"\x1b]8;;file:///a\x07a\x1b]8;;\x1b\\\n", b"a\n", 0, id="a link"),
        pytest.param(b"a\n\n\n \nb\n", b"a\n\nb\n", 2, id="a blank run"),
        pytest.param(b"a\na\nb\na\n", b"a\nb\na\n", 1, id="only neighbours repeat"),
        pytest.param(b"error: x\nerror: x\n", None, 0, id="each error counts"),
        pytest.param(b"x\n0,\n0,\n+ a\n+ a\n", None, 0, id="values and diffs repeat"),
        pytest.param(b"a\r\nb\r\n", b"a\nb\n", 0, id="Windows line ends"),
        pytest.param(b"fatal: x\r50%\r50%\n", b"fatal: x\n50%\n", 1, id="redraws hide nothing"),
        pytest.param(b"caf\xe9\n\xff\xfe", None, 0, id="not UTF-8, and no last newline"),
        pytest.param(b"x " * 5000 + b"\n", None, 0, id="a long line"),
        pytest.param(b"[\n 1\n]\n[\n[\n \n", None, 0, id="JSON"),
        pytest.param(b"diff --git a b\n \n \n", None, 0, id="a patch"),
        pytest.param(b"\x1f\x8b\0\r\n\n\n\n", None, 0, id="binary"),
    ],
)
def test_the_scrub_of_an_unknown_command(raw, clean, dropped):
    for level in LEVELS:
        assert filtered(None, level, raw) == (raw if clean is None else clean, dropped)


@pytest.mark.parametrize(
    ("command", "raw", "kept"),
    [
        pytest.param(
            "go",
            b"=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- PASS: TestB (0.00s)\nok",
            b"ok\n[tests passed: 2]\n",
            id="a count comes last",
        ),
        pytest.param("make", b"cc -c a.c\ndone\n", b"done\n", id="no count longer than its lines"),
        pytest.param(
            "apt",
            b"Suggested packages:\n  a b\n  c\nThe following packages will be REMOVED:\n  d\n",
            b"The following packages will be REMOVED:\n  d\n",
            id="a block ends at the first other line",
        ),
        pytest.param(
            "ansible",
            b"TASK [a] **\nok: [h]\n\nTASK [b] **\nchanged: [h]\n\n"
            b"TASK [c] **\nok: [h]\n\nPLAY RECAP **\n",
            b"TASK [b] **\nchanged: [h]\n\nPLAY RECAP **\n",
            id="a heading goes with its last line",
        ),
        pytest.param(
            "pytest",
            b"tests/errors.py::test_fail_fast PASSED [ 50%]\nt.py::test[fatal] PASSED [100%]\n",
            b"t.py::test[fatal] PASSED [100%]\n",
            id="a word alarms, a name does not",
        ),
        pytest.param(
            "git",
            b'Untracked files:\n  (use "git add" to track)\n\tnotes.md\n',
            b"Untracked files:\n\tnotes.md\n",
            id="hints go",
        ),
    ],
)
def test_operations(command, raw, kept):
    assert through(command, raw) == kept
    assert through(command, raw, "conservative") == raw


MINE = {
    "command": "deploy",
    "aliases": ["ship"],
    "critical": ["(?i)keep"],
    "drop": {"balanced": [r"^[✓·] ", "^warning"], "aggressive": [r"step \d"]},
}
LOG = "✓ a\n· KEEP b\n✓ fatal: c\n✗ d\nwarning: e\nat step 1\n".encode() + b"\xff\n"


@pytest.mark.parametrize(
    ("level", "lines"),
    [("conservative", range(7)), ("balanced", [1, 2, 3, 5, 6]), ("aggressive", [1, 2, 3, 6])],
)
def test_a_users_formatter(level, lines):
    expected = b"".join(LOG.splitlines(keepends=True)[at] for at in lines)
    assert through("./bin/ship", LOG, level, [MINE]) == expected


def test_a_users_formatter_replaces_the_built_in_one_under_every_name():
    raw = b"Collecting click\n"
    assert through("apt-get", b"Hit:1 x\n", custom=[{"command": "apt"}]) == b"Hit:1 x\n"
    assert through("pip3", raw, custom=[{"command": "pip"}]) == raw
    assert through("pip3", raw, custom=[MINE]) == b""


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("/usr/bin/git status", "git"),
        ("./gradlew build", "gradle"),
        ("python3.11 -m pytest -q", "pytest"),
        ("python -m pip install ruff", "pip"),
        ("uv run --with rich pytest", "pytest"),
        ("uv run script.py", "uv"),
        ("uv add pytest", "uv"),
        ("npx -y vitest@3 run", "vitest"),
        ("bundle exec rspec", "rspec"),
        ("sudo -u root env A=1 apt-get install make", "apt"),
        ("timeout 60 go test", "go"),
        ("python script.py", None),
        ("", None),
    ],
)
def test_the_formatter_of_a_command_line(line, name):
    formatter = formatter_for(line.split())
    assert (formatter and formatter.name) == name


DATA = """git diff; git -C shop show HEAD; git log -p; git status --porcelain=v2; git status -z
git status -v; go test -json ./...; go run .; cargo build --message-format=json; npm ls --json
kubectl get pods -o yaml; kubectl get pods -ojson; kubectl -n shop exec web cat a; gh api user
gh pr diff 3; docker ps --format {{.ID}}; docker compose run web; aws ec2 describe-vpcs; cat a
curl https://example.com; curl -o - https://example.com; pip freeze; uv pip compile a.in; make -n
uv run ruff check --output-format json; ruff format -; prettier a.js; helm template web
terraform output; alembic upgrade head --sql; sudo tail a; eslint -f json; bundle exec cat a
git cat-file -p HEAD; git add -p; cargo +nightly run; docker compose -f a.yml run web; pnpm view a
npm --workspace web view a; npm pack --dry-run; pip --cache-dir c freeze; curl -o /dev/stdout a
env; env -i A=1; gh auth token; npm token create; pip config list; kubectl create token a
az storage account keys list -o table; curl -sv -o a b; curl --trace-ascii log -I a"""
LOGS = """git status; git -C shop pull; go test -v ./...; pytest -n 2; make -f build.mk; npm test
kubectl get pods -o wide; docker build -f Dockerfile .; aws s3 sync . s3://a; az vm list -o table
curl -I https://example.com; uv pip install rich; prettier --check .; gh run view 7; deploy
env A=1 pytest auth; git commit -m config; curl -sS -o v1 a; uv run pytest; npm run build"""


def test_data_passes_unchanged_and_logs_do_not():
    lines = {line: line in DATA for line in re.split("; |\n", DATA)}
    lines |= dict.fromkeys(re.split("; |\n", LOGS), False)
    assert {line: passes_unchanged(shlex.split(line)) for line in lines} == lines


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_lose_the_marked_lines(name):
    for level, marks in zip(LEVELS, [b"=ab", b"=a", b"="], strict=True):
        out = through(name, TEXTS[name][0], level).splitlines()
        kept = [line for line in out if not re.fullmatch(rb"\[[a-z ,]+: \d+\]", line)]
        assert kept == [line[2:] for line in SAMPLES[name] if line[0] in marks]


@pytest.mark.parametrize("name", BUILT_IN)
def test_planted_lines_survive_every_level_in_any_chunks(name):
    chance, formatter = random.Random(name), formatter_for([name])
    planted = (CRITICAL["any"] + CRITICAL[name]) * 2
    for text in TEXTS[name]:
        lines = text.split(b"\n")
        for line in planted:
            dressed = chance.choice([b"%s", b"\x1b[31m%s\x1b[0m", b"%s\r", b"50%%\r%s "]) % line
            lines.insert(chance.randint(0, len(lines)), dressed)
        raw = b"\n".join(lines)
        sizes = [len(raw)]
        for level in LEVELS:
            out, dropped = filtered(formatter, level, raw)
            assert set(planted) <= set(out.split(b"\n"))
            assert in_pieces(formatter, level, raw, chance) == (out, dropped)
            sizes.append(len(out))
        assert sizes == sorted(sizes, reverse=True)


def test_real_errors_and_warnings_survive():
    alarming = re.compile(
        rb"(?i:\b(?:error|warning|fatal)(?::|\]| TS))|FAIL|^E |panicked|\w\.\w+:\d+:\d+: |^changed:"
    )
    found = 0
    for name, texts in TEXTS.items():
        for text in texts:
            lines = re.sub(rb"\x1b\[[\d;]*\w", b"", text).splitlines()
            wanted = Counter(line.rstrip() for line in lines if alarming.search(line))
            assert not wanted - Counter(through(name, text, "aggressive").splitlines())
            found += wanted.total()
    assert found > 100


@pytest.mark.parametrize("name", ["ansible", "apt", "go", "unknown"])
def test_any_bytes_in_any_chunks_give_one_result_that_never_grows(name):
    chance, formatter = random.Random(name), formatter_for([name])
    parts = [b"\n", b"\n", b"\r", b"\r\n", b" ", b"\x1b", b"\x1b[0m", b"\xff", b"\0", b"a\n"]
    parts += [b"TASK [a] *\n", b"ok: [h]\n", b"Suggested packages:\n", b"  b\n", b"{", b" error "]
    parts += [b"--- PASS: TestAddsOneItem (0.00s)\n", b"x" * (LONGEST_LINE - 1), b"y" * 5000]
    for _ in range(400):
        raw = b"".join(chance.choices(parts, k=chance.randint(1, 14)))
        results = [filtered(formatter, level, raw) for level in LEVELS]
        assert results == [in_pieces(formatter, level, raw, chance) for level in LEVELS]
        sizes = [len(raw), *(len(out) for out, _ in results)]
        assert sizes == sorted(sizes, reverse=True)
        assert {out.count(b"error") for out, _ in results} == {raw.count(b"error")}


@pytest.mark.parametrize("unit", [b"x" * 64, b"TASK [a] *\n" + b"\n" * 9, b"50% of the files\r"])
def test_memory_does_not_follow_the_length_of_the_output(unit):
    stream, chunk = Filter(formatter_for(["ansible"]), "aggressive"), unit * (8192 // len(unit))
    stream.feed(chunk)
    tracemalloc.start()
    for _ in range(40):
        stream.feed(chunk)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * len(chunk)


def test_a_line_is_passed_on_as_soon_as_it_ends():
    assert Filter(formatter_for(["npm"]), "balanced").feed(b"listening\nhalf") == b"listening\n"


def test_the_corpus_names_only_neutral_homes_and_hosts():
    text = b"\n".join(run.stdout + run.stderr for run in RUNS)
    assert set(re.findall(rb"(?<![\w.])/(?:home/\w+|root|work|Users)\b", text)) == {b"/home/dev"}
    assert not re.findall(rb"npmjs|pypi|pythonhosted|debian\.org|rubygems\.org|crates\.io", text)


def test_the_manual_has_the_measured_figures_and_every_command():
    page = (ROOT / "docs/formatters.md").read_text("utf-8")
    assert [table for table in tables() if table not in page] == []
    assert [name for name in command_names() if f"`{name}`" not in page] == []
