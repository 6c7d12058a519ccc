"""Time commands side by side, and watch their memory."""

import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Command:
    argv: list
    home: Path
    before: Callable[[], None] = lambda: None  # run ahead of each timing, and not timed
    stdin: bytes | Callable[[], bytes] = b""

    def start(self, stdout=subprocess.DEVNULL):
        settle()
        self.before()
        settle()
        env = {"HOME": str(self.home), "LANG": "C.UTF-8", "TZ": "UTC", "PATH": "/usr/bin:/bin"}
        env["TOKSCALE_PRICING_CACHE_ONLY"] = "1"
        started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
        return started, subprocess.Popen(list(map(str, self.argv)), env=env, cwd=self.home, **pipes)

    def run(self, stdout=subprocess.DEVNULL):
        given = self.stdin() if callable(self.stdin) else self.stdin
        started, process = self.start(stdout)
        output, errors = process.communicate(given)
        assert process.returncode == 0, f"{self.argv}: {errors.decode()}"
        return time.perf_counter() - started, output

    def output(self):
        return self.run(subprocess.PIPE)[1]


def background():
    """The refreshes that commands left running."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if {"tokenops.cli", "--background"} <= set(process.info["cmdline"] or ())
    ]


def settle():
    while background():
        time.sleep(0.02)


def seconds(commands, runs):
    """Each command's median. They take turns, so that a noisy minute hurts all alike."""
    rounds = [[command.run()[0] for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times[1:]) for times in zip(*rounds, strict=True)]


def peak_megabytes(command):
    """The most that the command, its workers and its background refresh held at once (PSS)."""
    _, process = command.start()
    process.stdin.close()
    peak = last = 0
    while (left := background()) or process.poll() is None:
        held = 0
        with suppress(psutil.Error):
            parents = [*left, *([psutil.Process(process.pid)] if process.poll() is None else [])]
            everyone = {*parents, *(child for p in parents for child in p.children(recursive=True))}
            held = sum(each.memory_full_info().pss for each in everyone)
        # Seen twice running, since a child shows all its parent's memory until it has exec'd.
        peak, last = max(peak, min(held, last)), held
    return peak / 1e6


def row(what, ours, beside, ratio, goal, met):
    verdict = f"{goal}: {'met' if met else 'MISSED'}" if goal else ""
    print(f"| {what} | {ours} | {beside} | {ratio} | {verdict} |", flush=True)
