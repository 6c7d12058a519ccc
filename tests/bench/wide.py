"""Every report through every interface at three sizes, and first reads of unusual histories.

It looks for the worst cases, so it runs each once, and ranks by CPU time, which load moves least.
"""

import itertools
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from measure import Command, peak_megabytes, row
from setup import scratch_home

from server import Home, cpu_seconds
from tokenops.pipelines.demo.home import write_home
from tokenops.reports.endpoints import ENDPOINTS, Endpoint
from tokenops.reports.registry import REPORTS
from tokenops.server.mcp.tools import TOOLS

SIZES = {"empty": None, "0.4 GB": "small", "4 GB": "big"}
WORST, GROWTH = 4, 4
QUERY = "select count(*) from priced_turns"
GIVEN = {"sql": {"query": QUERY, "quote": True}, "model advice": {"instruction": "Fix the typo."}}


class Cost(NamedTuple):
    cpu: float
    wall: float
    warm: float = 0  # the wall time of asking again


def command_cost(home, *arguments):
    argv, began = [home.bin / "tokenops", *arguments], time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        with subprocess.Popen(argv, env=home.env, cwd=home.path, **streams) as process:
            _, status, used = os.wait4(process.pid, 0)
        errors.seek(0)
        assert status == 0, (arguments, errors.read())
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - began)


def wall_seconds(ask):
    began = time.perf_counter()
    ask()
    return time.perf_counter() - began


def answer_costs(process, questions, warm):
    """First answers come first: one asked for twice is renewed unasked, at the next one's cost."""
    costs = {}
    for name, ask in questions.items():
        before, wall = cpu_seconds(process), wall_seconds(ask)
        costs[name] = Cost(cpu_seconds(process) - before, wall)
    for name, ask in questions.items() if warm else ():
        ask()
        costs[name] = costs[name]._replace(warm=wall_seconds(ask))
    return costs.items()


def arguments_for(view):
    """None for an action, and for a report about one id."""
    if not isinstance(view, Endpoint) or "{" in view.route:
        return None
    return GIVEN.get(view.command, {})


def through_cli(home, _):
    for report in REPORTS:
        query = [QUERY] if report.command == "sql" else []
        yield report.command, command_cost(home, *report.command.split(), *query)


def through_api(home, warm):
    with home.daemon() as (process, get):
        get("spend?since=1h")  # the worker's start is no report's cost
        questions = {
            route: partial(get, f"{route}?{urlencode(given)}")
            for route, endpoint in ENDPOINTS.items()
            if (given := arguments_for(endpoint)) is not None
        }
        return answer_costs(process, questions, warm)


def through_mcp(home, warm):
    with home.mcp() as (process, call):
        call("spend", {"since": "1h"})
        questions = {
            f"{tool.short_name} {name}": partial(
                call, tool.short_name, given | ({tool.selector: name} if tool.selector else {})
            )
            for tool in TOOLS
            for name, view in tool.views.items()
            if (given := arguments_for(view)) is not None
        }
        return answer_costs(process, questions, warm)


def milliseconds(seconds):
    return f"{seconds * 1000:,.0f} ms"


def summarise(interface, costs):
    """`costs` has each report's at each size."""

    def sizes(of):
        return ", ".join(f"{size} {milliseconds(of(size))}" for size in SIZES)

    def median(size):
        return statistics.median(each[size].cpu for each in costs.values())

    for name in sorted(costs, key=lambda name: -costs[name]["4 GB"].cpu)[:WORST]:
        each = costs[name]
        cpu = sizes(lambda size, each=each: each[size].cpu)
        what = f"{interface} `{name}`, 4 GB, first answer"
        row(what, milliseconds(each["4 GB"].wall), f"CPU: {cpu}", "", None, True)
    usual = statistics.median(each["4 GB"].wall for each in costs.values())
    growth = {name: each["4 GB"].cpu / max(each["0.4 GB"].cpu, 0.1) for name, each in costs.items()}
    steepest = max(growth, key=growth.get)
    row(
        f"{interface}, median of {len(costs)} first answers, 4 GB",
        milliseconds(usual),
        f"CPU: {sizes(median)}",
        f"at most {growth[steepest]:.1f}× that of 0.4 GB (`{steepest}`)",
        "10×",
        growth[steepest] <= 10,
    )
    if warm := {name: each["4 GB"].warm for name, each in costs.items() if each["4 GB"].warm}:
        usual, slowest = statistics.median(warm.values()), max(warm, key=warm.get)
        beside = f"slowest `{slowest}` {milliseconds(warm[slowest])}"
        what = f"{interface}, median warm answer, 4 GB"
        row(what, f"{usual * 1000:.1f} ms", beside, "", "20 ms", usual <= 0.02)


def every_report(bench):
    homes = {}
    for size, source in SIZES.items():
        homes[size] = Home(bench.bin, bench.sources.get(source), scratch_home(f"wide-{source}"))
        homes[size].env["TOKENOPS_STORAGE_BACKGROUND_REFRESH"] = "false"
    for interface, through in {"CLI": through_cli, "API": through_api, "MCP": through_mcp}.items():
        costs = {}
        for size, home in homes.items():
            for name, cost in through(home, size == "4 GB"):
                costs.setdefault(name, {})[size] = cost
        summarise(interface, costs)


def lines_of(source):
    for path in sorted((source / ".claude/projects").rglob("*.jsonl")):
        with path.open("rb") as stream:
            yield from stream


def tiny_files(source, home, scale):
    lines = lines_of(source)
    for number in range(5000 * scale):
        path = home / f".claude/projects/p{number % 50}/{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(itertools.islice(lines, 3)))


def huge_files(source, home, scale):
    lines = lines_of(source)
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    for number in range(3):
        with (folder / f"{number}.jsonl").open("wb") as stream:
            while stream.tell() < 50e6 * scale:
                stream.write(next(lines))


def codex_only(_, home, scale):
    write_home(home, seed=7, days=365, agents=["codex"], size_bytes=15_000_000 * scale)


def first_read(bench, shape, scale):
    """CPU seconds for usage alone and for a complete ingest, and the ingest's megabytes."""
    home = Home(bench.bin, None, scratch_home("shape"))
    home.env["TOKENOPS_STORAGE_ENABLED"] = "false"
    shape(bench.sources["big"], home.path, scale)
    usage = home.run("spend --since all")
    del home.env["TOKENOPS_STORAGE_ENABLED"]
    before = children_cpu()
    peak = peak_megabytes(Command([bench.bin / "tokenops", "refresh"], home.path))
    return usage, children_cpu() - before, peak


def children_cpu():
    return sum(os.times()[2:4])


def shapes(bench):
    names = {
        tiny_files: "20,000 files of three lines",
        huge_files: "three files of 200 MB",
        codex_only: "60 MB of Codex",
    }
    for shape, name in names.items():
        small, large = first_read(bench, shape, 1), first_read(bench, shape, GROWTH)
        growth = max(more / less for less, more in zip(small, large, strict=True))
        row(
            f"first `spend` of {name}",
            f"{large[0]:.2f} CPU s",
            f"complete ingest {large[1]:.2f} CPU s, {large[2]:.0f} MB",
            f"at most {growth:.1f}× that of a quarter",
            f"{GROWTH}×",
            growth <= GROWTH,
        )


def wide(bench):
    every_report(bench)
    shapes(bench)
