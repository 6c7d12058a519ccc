"""The speed and memory goals, measured beside ccusage and tokscale. Prints a Markdown table."""

import argparse
import itertools
import json
import shutil
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from boundary_hook import boundary
from fleet import fleet
from hooks import hooks
from measure import Command, peak_megabytes, row, seconds
from repositories import fifty_repositories
from setup import ROOT, grown, install_peers, install_wheel, newest_tenth, scratch_home
from team import team
from wide import wide

from coach import coach
from fmt import fmt
from proxy import proxy
from server import server
from vendors import vendors


class Bench:
    def __init__(self, sources, runs):
        self.bin, self.peers, self.runs = install_wheel(), install_peers(), runs
        self.sources = sources
        self.homes = {size: scratch_home(size, source) for size, source in sources.items()}
        self.homes["tenth"] = newest_tenth(sources["big"])

    def ours(self, size, arguments, **how):
        return Command([self.bin / "tokenops", *arguments.split()], self.homes[size], **how)

    def python(self, code="pass"):
        return Command([self.bin / "python", "-c", code], self.homes["small"])

    def forget(self, size, folder=".tokenops"):
        return partial(shutil.rmtree, self.homes[size] / folder, ignore_errors=True)

    def ccusage(self, size, days=None):
        since = ["--since", day(days).replace("-", "")] if days else []
        argv = [self.peers["ccusage"], "claude", "daily", "--json", "--offline", *since]
        return Command(argv, self.homes[size])

    def tokscale(self, size, days=None, cached=False):
        since = ["--since", day(days)] if days else []
        argv = [self.peers["tokscale"], "models", "--json", "--no-spinner", *since]
        cold = {} if cached else {"before": self.forget(size, ".config/tokscale")}
        return Command(argv, self.homes[size], **cold)

    def beside_peers(self, what, ours, size, goal, days=None):
        commands = [ours, self.ccusage(size, days), self.tokscale(size, days)]
        mine, ccusage, tokscale = seconds(commands, self.runs)
        ratio = min(ccusage, tokscale) / mine
        beside = f"ccusage {ccusage:.2f} s, tokscale {tokscale:.2f} s"
        row(
            what,
            f"{mine:.2f} s",
            beside,
            f"{ratio:.2f}× as fast",
            goal and f"{goal}×",
            ratio >= (goal or 0),
        )

    def within(self, what, ours, name, other, most):
        mine, theirs = seconds([ours, other], self.runs * 5)
        beside, ratio = f"{name} {theirs * 1000:.0f} ms", mine / theirs
        row(
            what,
            f"{mine * 1000:.0f} ms",
            beside,
            f"{ratio:.2f}× the time",
            f"{most}×",
            ratio <= most,
        )

    def memory(self, what, ours):
        peak = peak_megabytes(ours)
        row(f"memory: {what}", f"{peak:.0f} MB", "", "", "500 MB", peak < 500)

    def exact(self, size, arguments):
        if (truth := self.sources[size] / "truth.json").exists():
            total = json.loads(self.ours(size, arguments).output())["total"]
            expected = json.loads(truth.read_text())["total"]
            assert {name: total[name] for name in expected} == expected, (total, expected)


def day(days_ago):
    return str((datetime.now(UTC) - timedelta(days_ago)).date())


def start(bench):
    bench.within("`--help`", bench.ours("small", "--help"), "`python -c pass`", bench.python(), 15)


def checkup(bench):
    week, year = "checkup --json", "checkup --days 400 --json"
    bench.exact("big", year)
    bench.beside_peers("`checkup`, 7 days of 4 GB", bench.ours("big", week), "big", 5, days=7)
    bench.beside_peers("`checkup --days 400`, 0.4 GB", bench.ours("small", year), "small", None)
    bench.beside_peers("`checkup --days 400`, 4 GB", bench.ours("big", year), "big", 1)
    bench.memory("`checkup`, 7 days of 4 GB", bench.ours("big", week))
    bench.memory("`checkup --days 400`, 4 GB", bench.ours("big", year))


def spend(bench):
    year, week = "spend --since 400d --json", "spend --json"
    for size, name, goal in (("big", "4 GB", 2), ("small", "0.4 GB", 1)):
        cold = bench.ours(size, year, before=bench.forget(size))
        bench.beside_peers(f"`spend`, {name}, nothing cached", cold, size, goal)
    bench.memory(
        "`spend` and its refresh, 4 GB", bench.ours("big", year, before=bench.forget("big"))
    )
    [ingest] = seconds([bench.ours("big", "refresh", before=bench.forget("big"))], bench.runs)
    row("a complete ingest of 4 GB", f"{ingest:.2f} s", "", "", None, True)
    bench.exact("big", year)
    warm = [bench.ours("big", year), bench.tokscale("big", cached=True)]
    mine, theirs = seconds(warm, bench.runs * 2)
    beside, ratio = f"tokscale, cached {theirs:.2f} s", theirs / mine
    row(
        "`spend`, 4 GB, ingested",
        f"{mine:.2f} s",
        beside,
        f"{ratio:.2f}× as fast",
        "3×",
        ratio >= 3,
    )
    bench.ours("tenth", "refresh").run()
    for report in (week, "dx --json"):
        what = f"`{report.removesuffix(' --json')}`, 7 days of 4 GB"
        bench.within(
            what, bench.ours("big", report), "of its last tenth", bench.ours("tenth", report), 1.2
        )


def glance(bench):
    bench.ours("big", "plan set anthropic claude-max-5x").run()
    bench.ours("big", "refresh").run()
    imports = "import polars, typer, rich"
    for arguments in ("glance", "glance --json"):
        mine, floor = seconds([bench.ours("big", arguments), bench.python(imports)], bench.runs * 5)
        more = (mine - floor) * 1000
        beside = f"`{imports}` {floor * 1000:.0f} ms"
        what = f"`{arguments}`, 4 GB, ingested"
        row(what, f"{mine * 1000:.0f} ms", beside, f"{more:.0f} ms more", "150 ms", more <= 150)
    bench.forget("big")()


def story(bench):
    bench.ours("big", "refresh").run()
    for report in ("story", "coach prompts", "coach replies"):
        ours, beside = bench.ours("big", f"{report} --json"), bench.ours("big", "checkup --json")
        bench.within(f"`{report}`, 7 days of 4 GB, ingested", ours, "`checkup`", beside, 1)


def waste(bench):
    bench.ours("big", "refresh").run()
    ours, beside = bench.ours("big", "spend waste --json"), bench.ours("big", "spend --json")
    bench.within("`spend waste`, 7 days of 4 GB, ingested", ours, "`spend`", beside, 1.5)


def scorecard(bench):
    bench.ours("big", "refresh").run()
    for report in ("spend units", "scorecard"):
        ours, beside = bench.ours("big", f"{report} --json"), bench.ours("big", "spend --json")
        bench.within(f"`{report}`, 7 days of 4 GB, ingested", ours, "`spend`", beside, 1.5)


def statusline(bench):
    given = json.loads((ROOT / "fixtures/payloads/claude-code/statusLine-plan.json").read_text())
    for window in given["rate_limits"].values():
        window["resets_at"] = int(datetime.now(UTC).timestamp()) + 3600
    transcripts = (bench.homes["big"] / ".claude/projects").rglob("*.jsonl")
    given["transcript_path"] = str(max(transcripts, key=lambda path: path.stat().st_size))
    bench.ours("big", "config set timezone Europe/Berlin").run()
    bench.ours("big", "refresh").run()
    stdin, shares = json.dumps(given).encode(), itertools.count(1)

    def another_share():
        given["rate_limits"]["five_hour"]["used_percentage"] = 38 + next(shares) / 100
        return json.dumps(given).encode()

    assert b"62% left" in bench.ours("big", "statusline", stdin=stdin).output()
    cases = {"4 GB": stdin, "4 GB, a new reading": another_share, "garbage in": b"\xff{["}
    for name, each in cases.items():
        ours = bench.ours("big", "statusline", stdin=each)
        bench.within(f"`statusline`, {name}", ours, "`python -c pass`", bench.python(), 2.5)
    bench.ours("big", "config unset timezone").run()


def commits(bench):
    bench.homes["repos"] = home = fifty_repositories(scratch_home("repos"))
    bench.ours("repos", "refresh").run()
    plain, arguments = bench.ours("repos", "spend --json"), "spend --by commit --json"
    assert json.loads(bench.ours("repos", arguments).output())["summary"]["placed_percent"] > 90
    cases = {
        "no ref moved": lambda: None,
        "the largest moved": (home / "code/r0/.git/HEAD").touch,
        "all 50 moved": (home / ".tokenops/lake/_state/git-cursors").unlink,
    }
    for name, before in cases.items():
        what = f"`spend --by commit`, 50 repositories, {name}"
        bench.within(what, bench.ours("repos", arguments, before=before), "`spend`", plain, 3)


GROUPS = {
    group.__name__: group
    for group in (
        start,
        statusline,
        hooks,
        fmt,
        coach,
        boundary,
        checkup,
        spend,
        commits,
        story,
        glance,
        waste,
        scorecard,
        server,
        vendors,
        proxy,
        fleet,
        wide,
        team,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--small", type=Path, help="a 0.4 GB home; default: grown from the demo")
    parser.add_argument("--big", type=Path, help="a 4 GB home; default: grown from the demo")
    parser.add_argument("--runs", type=int, default=5)
    chosen = parser.parse_args()
    homes = {"small": chosen.small or grown(0.4), "big": chosen.big or grown(4)}
    bench = Bench(homes, chosen.runs)
    print("| Measure | TokenOps | Beside | Ratio | Goal |\n|---|--:|---|---|---|")
    for name in chosen.groups or GROUPS:
        GROUPS[name](bench)
