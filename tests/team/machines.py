"""A team's machines: the command line in this process, their work, and a server that records."""

import json
import threading
from base64 import b64encode
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO, TextIOWrapper
from itertools import count
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from lines import CLAUDE, append, claude_prompt, claude_reply
from support import MINUTE
from tokenops.cli.app import build

TOKEN = "tot_dev_" + "ab" * 32
ENROLLED = {"org_id": "o", "org_name": "Example", "team_id": "t", "team_name": "core"}
ENROLLED |= {"member_id": "m", "device_id": "d", "device_token": TOKEN}


def run(*arguments):
    """What the command printed. An error is raised, not printed."""
    out = TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(out), redirect_stderr(TextIOWrapper(BytesIO(), encoding="utf-8")):
        build().main(list(map(str, arguments)), "tokenops", standalone_mode=False)
    return out.buffer.getvalue().decode()


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def work(name, at, input=1000, output=100, prompt="fix the build", model="claude-opus-5-5", **line):
    """A session of one instruction, answered by one turn a minute later."""
    (file := Path.home() / CLAUDE / f"{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
    asked = claude_prompt(prompt, at=at, session=name, uuid=f"{name}-asked", **line)
    reply = claude_reply(name, input, output, model=model, at=at + MINUTE, session=name, **line)
    append(file, asked, reply)
    return file


def signed(rules, key, version):
    message = json.dumps([version, rules], sort_keys=True, separators=(",", ":")).encode()
    public = key.public_key().public_bytes_raw()
    return {
        "rules": rules,
        "version": version,
        "signature": b64encode(key.sign(message)).decode(),
        "public_key": b64encode(public).decode(),
    }


class Recorder(ThreadingHTTPServer):
    """`replies` has a body, or a list of (status, body, headers) of which the last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Routes)
        self.url, self.asked = f"http://127.0.0.1:{self.server_port}", []
        self.key, self.versions = Ed25519PrivateKey.generate(), count()
        self.replies = {"POST enroll": ENROLLED, "POST ingest": {"accepted": 0}}
        self.replies |= {"POST approvals": {}, "DELETE devices/self": {}}
        self.publish()

    def publish(self, *rules):
        self.replies["GET boundaries"] = signed(list(rules), self.key, next(self.versions))

    def bodies(self, request="POST ingest"):
        return [body for route, _, body in self.asked if route == request]


class _Routes(BaseHTTPRequestHandler):
    def answer(self):
        route = f"{self.command} {self.path.removeprefix('/api/v1/')}"
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.asked.append((route, str(self.headers), body))
        reply = self.server.replies.get(route, [(404, {}, {})])
        turns = reply if isinstance(reply, list) else [(200, reply, {})]
        status, content, headers = turns.pop(0) if len(turns) > 1 else turns[0]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def recording(tls=None):
    with Recorder() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def joined():
    with recording() as server:
        run("team", "join", server.url, "tot_inv_1", "--name", "member", "--device", "laptop")
        yield server
