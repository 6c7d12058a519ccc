"""`fmt -- COMMAND`: what it adds to a start, how fast it filters, and its memory on 1 GB."""

import shutil

from measure import Command, peak_megabytes, seconds
from setup import ROOT

# A passing `go test -v`, with one line in fifty that no rule knows.
LOG = "".join(
    f"=== RUN   TestCase{n}\n--- PASS: TestCase{n} (0.00s)\n"
    + f"opened shard {n}\n" * (n % 25 == 0)
    for n in range(20_000)
).encode()[: 10**6]
GO = '#!/bin/sh\nfor _ in $(seq "$2"); do cat log; done\n'


def fmt(bench):
    from run import row

    home = ROOT / ".bench/fmt"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    (home / "log").write_bytes(LOG)
    (home / "go").write_text(GO)
    (home / "go").chmod(0o755)

    def wrapped(*argv):
        return Command([bench.bin / "tokenops", "fmt", "--", *argv], home)

    assert b"lines left out" in wrapped("./go", "test", 1).output()
    starts = {
        "`fmt -- true`": (["true"], 3.5),
        "`fmt`, 1 MB of output": (["./go", "test", 1], None),
    }
    for name, (argv, goal) in starts.items():
        commands = [wrapped(*argv), Command(argv, home), bench.python()]
        ours, bare, python = seconds(commands, bench.runs * 5)
        ratio, beside = (ours - bare) / python, f"`python -c pass` {python * 1000:.0f} ms"
        added, met = f"+{(ours - bare) * 1000:.0f} ms", ratio <= (goal or 0)
        row(name, added, beside, f"{ratio:.2f}× the time", goal and f"{goal}×", met)

    rate = 100 / wrapped("./go", "test", 100).run()[0]
    row("`fmt`, 100 MB of `go test -v`", f"{rate:.0f} MB/s", "", "", "20 MB/s", rate >= 20)
    small, large = (peak_megabytes(wrapped("./go", "test", size)) for size in (50, 1000))
    beside, ratio = f"{small:.0f} MB for 50 MB", large / small
    row("memory: `fmt`, 1 GB", f"{large:.0f} MB", beside, f"{ratio:.2f}×", "flat", ratio < 1.2)
    assert max(path.stat().st_size for path in home.glob(".tokenops/recovery/*.out")) == 10**9
    shutil.rmtree(home)
