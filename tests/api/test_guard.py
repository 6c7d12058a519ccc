"""Who is refused, on every route. No request here reaches a worker."""

import asyncio
import re
import socket
import subprocess
import sys

import httpx
import pytest

from tokenops.server.answers import Answers
from tokenops.server.app import ROUTERS, create_app
from tokenops.settings.edits import edit_config

TOKEN = "t" * 64
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PROBES = {"/healthz", "/readyz", "/version"}
ROUTES = [
    (method, re.sub("{.*}", "x", route.path))
    for router in ROUTERS
    for route in router.routes
    for method in route.methods - {"HEAD"}
]
MEGABYTE = 1 << 20


def replies(requests, headers, *, ready=True, **how):
    async def ask():
        app = create_app(Answers(), token=TOKEN, ready=lambda: ready)
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://[::1]:7878")
        async with client:
            return [await client.request(*each, headers=headers, **how) for each in requests]

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        pytest.param({}, 401, id="no token"),
        pytest.param({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401, id="part of the token"),
        pytest.param({"Authorization": f"Basic {TOKEN}"}, 401, id="another scheme"),
        pytest.param({"Authorization": b"Bearer \xff"}, 401, id="not ascii"),
        pytest.param(BEARER | {"Host": "evil.example"}, 403, id="foreign host"),
        pytest.param(BEARER | {"Origin": "https://evil.example"}, 403, id="foreign origin"),
        pytest.param(BEARER | {"Origin": "http://[::1]:3000"}, 403, id="another port"),
        pytest.param(BEARER | {"Origin": "null"}, 403, id="a sandboxed page"),
        pytest.param(BEARER | {"Sec-Fetch-Site": "cross-site"}, 403, id="cross-site link"),
    ],
)
def test_every_route_but_the_probes_refuses(headers, status):
    got = dict(zip(ROUTES, (reply.status_code for reply in replies(ROUTES, headers)), strict=True))

    assert len(ROUTES) > 50
    assert got == {route: 200 if route[1] in PROBES else status for route in ROUTES}


@pytest.mark.parametrize(
    ("settings", "host", "allowed"),
    [
        ({}, "localhost:7878", True),
        ({}, "127.0.0.2", True),
        ({}, "TokenOps.local:7878", True),
        ({}, "localhost.evil.example", False),
        ({}, "evil.example@localhost", False),
        ({}, "192.0.2.7:7878", False),
        ({}, "[", False),
        ({"listen": "192.0.2.7:7878"}, "192.0.2.7:7878", True),
        ({"listen": "0.0.0.0:7878"}, "192.0.2.7:7878", True),
        ({"listen": "0.0.0.0:7878"}, socket.gethostname(), True),
        ({"listen": "0.0.0.0:7878"}, "evil.example", False),
        ({"allowed_hosts": ["Box.example"]}, "box.example:443", True),
        ({"tls.hostnames": ["box.example"]}, "box.example", True),
    ],
)
def test_the_hosts_that_are_served(settings, host, allowed):
    edit_config(settings, actor="cli")
    headers = BEARER | {"Host": host, "Origin": f"http://{host}"}

    (reply,) = replies([("GET", "/api/nothing")], headers)

    assert reply.json()["error"] == ("not_found" if allowed else "foreign_host")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MEGABYTE, 400), (MEGABYTE + 1, 413)])
def test_a_body_may_be_one_megabyte(size, status, chunked):
    body = b"{}".ljust(size)

    async def chunks():
        for at in range(0, size, 65_536):
            yield body[at : at + 65_536]

    headers = BEARER | {"Content-Type": "application/json"}
    (reply,) = replies([("POST", "/api/budgets")], headers, content=chunks() if chunked else body)

    assert ("content-length" in reply.request.headers) != chunked
    assert reply.status_code == status


@pytest.mark.parametrize(
    ("method", "path", "how", "status", "said"),
    [
        ("POST", "budgets", {"data": {"name": "a"}}, 415, ""),
        ("POST", "budgets", {"json": {"name": "a", "limit": 1}}, 400, "no parameter 'limit'"),
        ("POST", "budgets", {"json": {"name": "a", "limit_usd": "1"}}, 400, "limit_usd cannot"),
        ("POST", "budgets", {"json": []}, 400, "one JSON object"),
        ("GET", "outcomes", {}, 405, ""),
        ("GET", "sources/refresh", {}, 405, ""),
        ("GET", "story?quote=true", {}, 400, "no parameter 'quote'"),
        ("GET", "sql?query=select 1", {}, 404, ""),
        ("GET", "scorecard?fvt_seconds=nan", {}, 400, "fvt_seconds cannot"),
    ],
)
def test_a_request_that_does_not_fit_is_refused(method, path, how, status, said):
    (reply,) = replies([(method, f"/api/{path}")], BEARER, **how)

    assert reply.status_code == status
    assert said in reply.json()["hint"]


def test_a_refresh_is_taken_once_in_thirty_seconds(home):
    first, second = replies([("POST", "/api/sources/refresh")] * 2, BEARER)

    assert (first.status_code, second.status_code) == (202, 429)
    assert 0 < int(second.headers["Retry-After"]) <= 30
    assert (home / ".tokenops/lake/lake.json").exists()


def test_a_server_that_is_starting_is_alive_and_not_ready():
    alive, ready = replies([("GET", "/healthz"), ("GET", "/readyz")], {}, ready=False)
    assert (alive.status_code, ready.status_code) == (200, 503)


def test_the_front_process_loads_no_polars():
    code = (
        "import sys, tokenops.server.app, tokenops.server.mcp.tools as m\n"
        "[tool.listed() for tool in m.TOOLS]\n"
        "sys.exit('polars' in sys.modules)"
    )
    subprocess.run([sys.executable, "-P", "-c", code], check=True)
