"""The daemon and the MCP server on an ingested history, while one transcript grows."""

import itertools
import json
import os
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
import psutil
from measure import row
from setup import scratch_home

ASKED = {"glance": {"view": "all"}, "spend": {"view": "summary"}, "sessions": {"view": "dx"}}
ROUTES = ("glance", "spend/summary", "dx")
SECONDS, SETTLE_SECONDS, IDLE_SECONDS, REFRESHES = 15, 70, 120, 10_000
# The daemon's two processes, less the wait for a change to be noticed.
SOAK = """
import asyncio, sys
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.server.answers import Answers

async def main():
    lake = configured_lake()
    async with Answers() as answers:
        while line := await asyncio.to_thread(sys.stdin.readline):
            if int(line) % 10:
                await answers.write("pipelines.lake.refresh._refresh", lake, None)
            else:
                await answers.report("spend", {})
            print(flush=True)

asyncio.run(main())
"""


class Home:
    """The source's transcripts by link, beside one that can grow."""

    def __init__(self, bin, source, path):
        self.bin, self.path, self.ids = bin, path, itertools.count()
        (projects := path / ".claude/projects").mkdir(parents=True)
        if source:
            (projects / "history").symlink_to((source / ".claude/projects").resolve())
        (projects / "live").mkdir()
        self.transcript = projects / "live/session.jsonl"
        self.env = {"HOME": str(path), "LANG": "C.UTF-8", "TZ": "UTC", "PATH": "/usr/bin:/bin"}
        self.env |= {"TOKENOPS_LISTEN": "127.0.0.1:0", "TOKENOPS_PRICING_REFRESH_DISABLED": "1"}
        for command in ("plan set anthropic claude-max-5x", "refresh"):
            self.run(command)

    def run(self, command, **env):
        """The CPU seconds that it took."""
        argv, quiet = [self.bin / "tokenops", *command.split()], subprocess.DEVNULL
        with subprocess.Popen(argv, env=self.env | env, stdout=quiet) as process:
            _, status, used = os.wait4(process.pid, 0)
        assert status == 0, command
        return used.ru_utime + used.ru_stime

    def add_turn(self, name=None, output=5):
        usage = {"input_tokens": 10, "output_tokens": output}
        message = {"id": name or f"live{next(self.ids)}", "model": "claude-opus-5-5"}
        message["usage"] = usage
        line = {"type": "assistant", "sessionId": "live", "cwd": "/work/shop", "message": message}
        with self.transcript.open("a") as stream:
            print(json.dumps(line | {"timestamp": datetime.now(UTC).isoformat()}), file=stream)

    @contextmanager
    def growing(self):
        def grow():
            while not done.wait(0.5):
                self.add_turn()

        done, thread = threading.Event(), threading.Thread(target=grow)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    @contextmanager
    def running(self, program, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with psutil.Popen([self.bin / program, *arguments], env=self.env, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def daemon(self):
        with self.running("tokenops", "start") as process:
            while not (file := self.path / ".tokenops/daemon.url").exists():
                assert process.poll() is None
                time.sleep(0.1)
            info = json.loads(file.read_text())
            headers = {"Authorization": f"Bearer {info['dashboard_token']}"}
            base = info["local_url"] + "/api/"
            with httpx.Client(base_url=base, headers=headers, timeout=60, trust_env=False) as http:
                yield process, lambda route: http.get(route).raise_for_status().json()

    @contextmanager
    def mcp(self):
        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
            print(json.dumps(request), file=process.stdin)
            result = json.loads(process.stdout.readline())["result"]
            assert not result.get("isError"), result

        def call(tool, arguments=None):
            arguments = ASKED[tool] if arguments is None else arguments
            ask("tools/call", {"name": f"tokenops_{tool}", "arguments": arguments})

        with self.running("tokenops", "serve") as process:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            ask("initialize", hello | {"clientInfo": {"name": "bench", "version": "1"}})
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
            yield process, call


def milliseconds(home, ask, questions, seconds):
    """The median and the 95th percentile, with a question every 50 ms."""
    for question in questions:
        ask(question)
    times, deadline = [], time.perf_counter() + seconds
    with home.growing():
        for question in itertools.cycle(questions):
            if (began := time.perf_counter()) > deadline:
                break
            ask(question)
            times.append((time.perf_counter() - began) * 1000)
            time.sleep(0.05)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def seconds_until_seen(home, get):
    time.sleep(2)
    before = get("spend/summary")["total"]["turns"]
    home.add_turn()
    began = time.perf_counter()
    while get("spend/summary")["total"]["turns"] == before:
        assert time.perf_counter() - began < 60, "the turn never showed"
        time.sleep(0.01)
    return time.perf_counter() - began


def family(process):
    return [process, *process.children(recursive=True)]


def cpu_seconds(process):
    """Children that have ended count too."""
    return sum(sum(each.cpu_times()[:4]) for each in family(process))


def megabytes(process):
    """Without a refresh that happens to be running."""
    with suppress(psutil.Error):
        kept = [each for each in family(process) if "--background" not in each.cmdline()]
        return sum(each.memory_full_info().pss for each in kept) / 1e6
    return megabytes(process)


def answering(home, meanwhile, seconds=SECONDS, idle=IDLE_SECONDS):
    """`meanwhile` runs while the daemon is idle, of which only CPU time is measured."""

    def latency(name, ask, questions):
        median, slow = milliseconds(home, ask, questions, seconds)
        what = f"{name} answer, 4 GB, a transcript growing"
        row(what, f"{median:.1f} ms", f"95th percentile {slow:.0f} ms", "", "20 ms", median <= 20)

    with home.daemon() as (process, get):
        latency("API", get, ROUTES)
        seen = [seconds_until_seen(home, get) for _ in range(7)]
        usual = f"median {statistics.median(seen):.2f} s"
        row(
            "a new turn shows, slowest of 7", f"{max(seen):.2f} s", usual, "", "2 s", max(seen) <= 2
        )
        with home.mcp() as (_, call):
            latency("MCP", call, list(ASKED))
        with ThreadPoolExecutor() as pool:
            other = pool.submit(meanwhile)
            time.sleep(SETTLE_SECONDS)  # the refresh that follows the last turn is no idle time
            before = cpu_seconds(process)
            time.sleep(idle)
            resting, held = 100 * (cpu_seconds(process) - before) / idle, megabytes(process)
            other.result()
    later = datetime.now(UTC) + timedelta(minutes=61)
    hourly = 100 * home.run("refresh --background", TOKENOPS_NOW=later.isoformat()) / 3600
    share, beside = resting + hourly, f"{hourly:.2f}% of it the hourly refresh; {held:.0f} MB"
    row("idle daemon, all processes", f"{share:.2f}% of a core", beside, "", "0.5%", share < 0.5)


def soak(home, refreshes=REFRESHES):
    """Each refresh reads one new line and stores it. Every tenth also answers `spend`.

    Later lines lengthen the first thousand turns: a larger month takes more memory with no leak.
    """
    held = []
    with home.running("python", "-P", "-c", SOAK) as process:
        for number in range(refreshes):
            home.add_turn(f"soak{number % 1000}", output=number + 1)
            print(number, file=process.stdin)
            assert process.stdout.readline()
            if number % (refreshes // 100) == 0:
                held.append(megabytes(process))
    tenth = len(held) // 10
    early, late = statistics.median(held[tenth : 2 * tenth]), statistics.median(held[-tenth:])
    beside = f"second tenth {early:.0f} MB, peak {max(held):.0f} MB"
    what = f"memory over the last tenth of {refreshes:,} refreshes"
    row(what, f"{late:.0f} MB", beside, f"{late / early:.2f}×", "1.1×", late <= 1.1 * early)


def server(bench):
    home = Home(bench.bin, bench.sources["big"], scratch_home("server"))
    empty = Home(bench.bin, None, scratch_home("soak"))
    empty.env["TOKENOPS_STORAGE_BACKGROUND_REFRESH"] = "false"  # the soak is the only writer
    answering(home, lambda: soak(empty))
