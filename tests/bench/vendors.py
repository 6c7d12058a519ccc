"""Polling 100 slow vendors, and what their definitions cost a command that polls none.

Run as a script, this times one round in the interpreter and the home that it is given.
"""

import shutil
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SOURCES, DELAY = 100, 0.2
DEFINITION = """provider = "vendor{n}"
label = "Vendor {n}"
reads = "a balance"
evidence = "client"
credit = "made up"
key.env = ["BENCH_KEY"]
request = [{{ name = "reply", url = "http://127.0.0.1:{port}/{n}" }}]
balance = [{{ amount = "reply.left" }}]
"""


class Slow(BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(DELAY)
        self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n{"left": 5}')


class Server(ThreadingHTTPServer):
    request_queue_size = 2 * SOURCES


@contextmanager
def set_aside(folder):
    folder.rename(away := folder.with_name("away"))
    try:
        yield
    finally:
        away.rename(folder)


def vendors(bench):
    from measure import Command, seconds
    from run import row
    from setup import scratch_home

    one_round = Command([bench.bin / "python", "-P", __file__], scratch_home("vendors"))
    taken = sorted(float(one_round.output()) for _ in range(bench.runs))[bench.runs // 2]
    what = f"`refresh --vendors`, {SOURCES} sources of {DELAY * 1000:.0f} ms, imports included"
    row(what, f"{taken:.2f} s", f"one by one {SOURCES * DELAY:.0f} s", "", "3 s", taken < 3)

    [folder] = bench.bin.parent.glob("lib/*/site-packages/tokenops/pipelines/vendors/sources")
    bench.ours("small", "refresh").run()
    for arguments in ("--help", "glance --json"):
        command, added = bench.ours("small", arguments), []
        for _ in range(bench.runs * 3):
            [whole] = seconds([command], 1)
            with set_aside(folder):
                added.append(whole - seconds([command], 1)[0])
        more = sorted(added)[len(added) // 2] * 1000
        what = f"`{arguments}`: added by the vendors' definitions"
        row(what, f"{more:.1f} ms", "", "", "10 ms", more < 10)


def timed_round():
    import os

    os.environ["BENCH_KEY"] = "key"
    shutil.rmtree(Path.home() / ".tokenops", ignore_errors=True)
    (folder := Path.home() / "sources").mkdir(exist_ok=True)
    with Server(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for n in range(SOURCES):
            text = DEFINITION.format(n=n, port=server.server_port)
            (folder / f"vendor{n}-account.toml").write_text(text)
        started = time.perf_counter()
        from tokenops.pipelines.vendors import names
        from tokenops.reports.vendors.changes import refresh

        names.FOLDER = str(folder)
        states = [each.state for each in refresh().sources]
        assert states == ["ok"] * SOURCES, states
        return time.perf_counter() - started


if __name__ == "__main__":
    print(timed_round())
