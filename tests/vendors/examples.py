"""The sources' examples in fixtures/vendors, and a vendor on this machine that plays them."""

import asyncio
import json
import os
import shlex
import sqlite3
import threading
import tomllib
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
import msgspec

from tokenops.pipelines.vendors.definition import load
from tokenops.pipelines.vendors.engine import read
from tokenops.pipelines.vendors.outcome import Credential, Figure
from tokenops.pipelines.vendors.steps import pages, rpc

FOLDER = Path(__file__).parents[2] / "fixtures" / "vendors"
CLOCK = "2027-03-10T12:00:00Z"
FILES_WRITTEN = 1_804_676_400  # from an hour before, a second apart
SECRET = "SECRET"  # every example's credential has this word in it


class Exchange(msgspec.Struct, forbid_unknown_fields=True):
    request: str = ""  # "GET https://host/path?query"
    run: str = ""  # or a command line
    headers: dict[str, str] = {}  # all that hold the credential, and any others; "" for absent
    json: str | None = None
    form: dict[str, str] | None = None
    body: str | None = None
    body_hex: str | None = None
    status: int = 200  # of a command, any other is a failing exit
    reply: str = ""
    reply_hex: str = ""
    reply_headers: dict[str, str] = {}

    @property
    def answer(self):
        return self.status, self.reply_headers, bytes.fromhex(self.reply_hex) or self.reply.encode()


class Case(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    secret: str = SECRET
    origin: str = "a test"
    scope: str = ""
    base_url: str = ""
    named: bool = False
    env: dict[str, str] = {}
    files: dict[str, str] = {}  # under the home; a database is given as its SQL
    app_port: int = 0  # where a running app's server would be found
    call: list[Exchange] = []
    state: str = "ok"
    figures: list[Figure] = []
    plan: str | None = None
    blocked: bool = False
    zero_without: list[str] = []  # fields whose absence the vendor means as zero


def cases(tag):
    document = tomllib.loads((FOLDER / f"{tag}.toml").read_text("utf-8"))
    return msgspec.convert(document["case"], list[Case])


EXAMPLES = {path.stem: cases(path.stem) for path in sorted(FOLDER.glob("*.toml"))}


@dataclass
class Received:
    method: str
    url: httpx.URL
    headers: httpx.Headers
    body: bytes

    def check(self, expected):
        method, url = expected.request.split(" ", 1)
        assert (self.method, *_address(self.url)) == (method, *_address(httpx.URL(url)))
        assert {name: self.headers.get(name, "") for name in expected.headers} == expected.headers
        holding = {name for name, value in self.headers.items() if SECRET in value}
        assert holding <= {name.lower() for name in expected.headers}
        if expected.json is not None:
            assert json.loads(self.body) == json.loads(expected.json)
        if expected.form is not None:
            assert dict(parse_qsl(self.body.decode())).items() >= expected.form.items()
        if expected.body is not None:
            assert self.body.decode() == expected.body
        if expected.body_hex is not None:
            assert self.body == bytes.fromhex(expected.body_hex)


def _address(url):
    return url.scheme, url.netloc, url.path, sorted(url.params.multi_items())


class Vendor(ThreadingHTTPServer):
    """Stands in for every host. `answers` go out in order, and the last one repeats."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.received = [], []

    def client(self):
        return httpx.AsyncClient(transport=_ToLoopback(self.server_port))

    def read(self, source, credential, answers, **options):
        async def reading():
            async with self.client() as client:
                return await read(source, credential, client, **options)

        self.answers, self.received = answers, []
        return asyncio.run(reading())

    def play(self, tag, case, answers=None):
        answers = answers or [call.answer for call in case.call if call.request]
        return self.read(load(tag), credential_of(case), answers)


def credential_of(case):
    return Credential(case.secret, case.origin, case.base_url, case.scope, named=case.named)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        vendor, headers = self.server, httpx.Headers(self.headers.items())
        body = self.rfile.read(int(headers.get("Content-Length", 0)))
        status, extra, reply = vendor.answers[min(len(vendor.received), len(vendor.answers) - 1)]
        url = httpx.URL(f"{headers.get('X-Scheme', 'https')}://{headers['Host']}{self.path}")
        vendor.received.append(Received(self.command, url, headers, body))
        with suppress(OSError):
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(reply)} | extra).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply)

    do_GET = do_POST = answer


class _ToLoopback(httpx.AsyncHTTPTransport):
    def __init__(self, port):
        super().__init__(verify=False)  # no TLS is spoken, and loading certificates is slow
        self.port = port

    async def handle_async_request(self, request):
        url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        headers = [*request.headers.raw, (b"X-Scheme", request.url.raw_scheme)]
        moved = httpx.Request(request.method, url, headers=headers, stream=request.stream)
        return await super().handle_async_request(moved)


@contextmanager
def running():
    with Vendor() as vendor:
        threading.Thread(target=vendor.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield vendor
        finally:
            vendor.shutdown()


def set_up(case, home, monkeypatch, commands=None):
    """Give the home the case's files and programs. Returns the file that notes what is run."""
    for name, value in case.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(pages, "action_ids", {})
    monkeypatch.setattr(rpc, "listening", lambda _: [(case.app_port, case.secret)])
    monkeypatch.setattr(rpc, "loopback_client", lambda call: nullcontext(call.client))
    for written, (name, text) in enumerate(case.files.items(), FILES_WRITTEN):
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".vscdb", ".sqlite3"):
            with closing(sqlite3.connect(path)) as database:
                database.executescript(text)
        else:
            path.write_text(text, "utf-8")
        os.utime(path, (written, written))
    (folder := home / "bin").mkdir(exist_ok=True)
    (log := folder / "log").write_text("")
    commands = [call for call in case.call if call.run] if commands is None else commands
    for at, call in enumerate(commands, 1):
        program = folder / call.run.split()[0]
        (folder / f"{at}.out").write_bytes(call.answer[2])
        (folder / f"{at}.exit").write_text(str(int(call.status != 200)))
        program.write_text(PROGRAM.format(folder=shlex.quote(str(folder)), last=len(commands)))
        program.chmod(0o700)
    monkeypatch.setenv("PATH", str(folder))
    return log


PROGRAM = f"""#!/bin/sh
PATH={os.defpath}
cd {{folder}}
echo "${{{{0##*/}}}} $*" >> log
n=$(($(wc -l < log))); [ $n -gt {{last}} ] && n={{last}}
cat $n.out
cat >> stdin
exit $(cat $n.exit)
"""
