"""A real team server process, with a mock of GitHub beside it on loopback.

    with plane(tmp_path) as server:          # database=URL for PostgreSQL: see postgres.py
        browser = server.browser(server.first_link)
        approve(browser, code_that_create_printed, org_name="Example")

In a real browser: open the link and press "Sign in"; fill "Code" and press "Continue"; fill
"Organisation" and press "Approve". The first team is named `default`.
"""

import json
import os
import re
import subprocess
import sys
import threading
from base64 import urlsafe_b64encode
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

CLIENT_ID, CLIENT_SECRET = "mock-client", "planted-client-secret"


class MockGitHub(ThreadingHTTPServer):
    """Consents at once, as whoever `sign_in_as` last named."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _GitHubRoutes)
        self.url, self.challenge = f"http://127.0.0.1:{self.server_port}", None
        self.sign_in_as(1, "owner")

    def sign_in_as(self, id, login):
        self.user = {"id": id, "login": login}


class _GitHubRoutes(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/login/oauth/authorize":
            asked = dict(parse_qsl(url.query))
            self.server.challenge = asked["code_challenge"]
            back = urlencode({"code": "planted-oauth-code", "state": asked["state"]})
            self.reply(302, {}, Location=f"{asked['redirect_uri']}?{back}")
        elif self.headers["Authorization"] != "Bearer planted-access-token":
            self.reply(401, {})
        else:
            self.reply(200, self.server.user)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        given = form["client_secret"], form["code"], proof.decode()
        valid = given == (CLIENT_SECRET, "planted-oauth-code", self.server.challenge)
        self.server.challenge = None
        token = {"access_token": "planted-access-token", "token_type": "bearer"}
        self.reply(200, token if valid else {"error": "bad_verification_code"})

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_github():
    with MockGitHub() as github:
        threading.Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            github.shutdown()


@dataclass
class Plane:
    url: str
    printed: str
    log: Path
    github: MockGitHub
    stack: ExitStack
    pid: int

    @property
    def first_link(self):
        return re.search(r"http\S+tot_lnk_\w+", self.printed)[0]

    def browser(self, link=None):
        """A client that keeps cookies and posts forms as a page would, signed in by the link."""
        client = httpx.Client(
            base_url=self.url, headers={"Origin": self.url}, follow_redirects=True, timeout=60
        )
        self.stack.callback(client.close)
        if link:
            client.post("/login", data={"token": link.partition("=")[2]}).raise_for_status()
        return client


def approve(browser, code, **form):
    reply = browser.post("/device", data={"code": code, "decision": "approve", **form})
    assert "Approved" in reply.text, reply.text.partition("<main>")[2]


@contextmanager
def plane(folder, *arguments, database=None, python=sys.executable, **env):
    """The server's home is `folder/server`, and its clock is TOKENOPS_NOW's."""
    (home := folder / "server").mkdir(exist_ok=True)
    with ExitStack() as stack:
        github = stack.enter_context(mock_github())
        env = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TOKENOPS_NOW": os.environ.get("TOKENOPS_NOW", ""),
            "TOKENOPS_SERVER_DATABASE_URL": database or "",
            "TOKENOPS_SERVER_GITHUB_URL": github.url,
            "TOKENOPS_SERVER_GITHUB_CLIENT_ID": CLIENT_ID,
            "TOKENOPS_SERVER_GITHUB_CLIENT_SECRET": CLIENT_SECRET,
            **env,
        }
        command = [python, "-P", "-m", "tokenops.cli", "team", "server", "--listen", "127.0.0.1:0"]
        errors = stack.enter_context((log := home / "server.log").open("a"))
        process = stack.enter_context(
            subprocess.Popen(
                [*command, *arguments], env=env, stdout=subprocess.PIPE, stderr=errors, text=True
            )
        )
        stack.callback(process.terminate)
        printed = ""
        while not (ready := re.search(r"^Serving (\S+)", printed, re.MULTILINE)):
            line = process.stdout.readline()
            assert line, log.read_text()
            printed += line
        yield Plane(ready[1], printed, log, github, stack, process.pid)
