"""Real output in fixtures/fmt, and what the formatters save on it.

`PYTHONPATH=tests python -m fmt.corpus` prints the tables of docs/formatters.md.
"""

import csv
import hashlib
import shlex
from functools import cache

from support import ROOT
from tokenops.guards.fmt.filtering import LEVELS, Filter, formatter_for, passes_unchanged
from tokenops.guards.fmt.relay import footer

FOLDER = ROOT / "fixtures/fmt"
TEST_BUILD_INSTALL = {
    *("pytest", "jest", "vitest", "rspec", "playwright", "go", "cargo", "mix", "mvn", "gradle"),
    *("make", "cmake", "ninja", "tsc", "npm", "yarn", "pip", "uv", "bundle", "gem", "composer"),
    "apt",
}
VERBOSE = {"-v", "-xvs", "--verbose", "--reporter=verbose", "documentation", "--trace"}
RUN_ID = "20270104T100000-0123456789ab"


class Run:
    def __init__(self, name, exit, command):
        self.argv = shlex.split(command)
        self.formatter = formatter_for(self.argv)
        self.failed = exit != "0"
        # Fixed before any rule was written. Rules are tuned on the other half only.
        self.held_out = hashlib.sha256(name.encode()).digest()[0] % 2 == 1
        # Captured once the rules were fixed, for tools with no run in that half. In no total.
        self.is_later = ".later-" in name
        self.stdout = (FOLDER / f"{name}.txt").read_bytes()
        stderr = FOLDER / f"stderr/{name}.log"
        self.stderr = stderr.read_bytes() if stderr.exists() else b""


with (FOLDER / "runs.csv").open(encoding="utf-8") as file:
    RUNS = [Run(**row) for row in csv.DictReader(file)]


def filtered(formatter, level, data, *, failed=False):
    stream = Filter(formatter, level)
    return stream.feed(data) + stream.finish(counts=not failed), stream.dropped


@cache
def saved(run, level, *, raw_on_error=True, noted=True, stderr=False):
    """Bytes that the agent is spared. The streams were captured apart, so stderr goes first."""
    if passes_unchanged(run.argv) or (run.failed and raw_on_error):
        return 0
    raw = run.stderr * stderr + run.stdout
    out, dropped = filtered(run.formatter, level, raw, failed=run.failed)
    note = footer(dropped, RUN_ID) if dropped and noted else b""
    return max(0, len(raw) - len(out) - len(note))


def share(runs, level="balanced", *, stderr=False, **how):
    size = sum(len(run.stdout) + stderr * len(run.stderr) for run in runs)
    spared = sum(saved(run, level, stderr=stderr, **how) for run in runs)
    return f"{spared / size:.0%}" if size else "–"


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def tables():
    held = [run for run in RUNS if run.held_out and not run.is_later]
    unseen = held + [run for run in RUNS if run.is_later]
    work = [run for run in held if run.formatter.name in TEST_BUILD_INSTALL]
    passing = [run for run in work if not run.failed]
    failing = [run for run in work if run.failed]
    tuned = [r for r in RUNS if not (r.held_out or r.is_later or r.failed)]

    def total(label, runs, **how):
        size = sum(len(run.stdout) for run in runs)
        shares = [share(runs, level, **how) for level in LEVELS]
        return [label, len(runs), f"{size:,}", *shares, share(runs, stderr=True, **how)]

    yield table(
        ["Runs", "Count", "Bytes of stdout", *LEVELS, "balanced, `2>&1`"],
        [
            total("Test, build and install: passing", passing),
            total("– before the closing note is added", passing, noted=False),
            total("– with no verbose flag", [r for r in passing if VERBOSE.isdisjoint(r.argv)]),
            total("Test, build and install: failing", failing),
            total("– with `--no-raw-on-error`", failing, raw_on_error=False),
            total("Test, build and install: all", work),
            total("Every command: passing", [run for run in held if not run.failed]),
            total("Every command: all", held),
            total(
                "Tuning half, for comparison: test, build and install, passing",
                [run for run in tuned if run.formatter.name in TEST_BUILD_INSTALL],
            ),
        ],
    )

    def command(name):
        good = [run for run in unseen if run.formatter.name == name and not run.failed]
        bad = [run for run in unseen if run.formatter.name == name and run.failed]
        shares = share(good), share(good, "aggressive"), share(good, stderr=True)
        size = f"{sum(len(run.stdout) for run in good):,}"
        return [f"`{name}`", len(good), size, *shares, len(bad), share(bad, raw_on_error=False)]

    header = ["Formatter", "Passing runs", "Bytes of stdout", *LEVELS[1:], "With `2>&1`"]
    header += ["Failing runs", "With `--no-raw-on-error`"]
    yield table(header, map(command, sorted({run.formatter.name for run in unseen})))


if __name__ == "__main__":
    print(*tables(), sep="\n")
