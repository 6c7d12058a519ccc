"""Every report, from the command line, the API and MCP, on one home full of private things."""

import asyncio
import json
import re

import httpx
import jsonschema

from api.asking import DECISION, MARKER, SECRET, furnish, mcp_client
from serving import QUIET, running_daemon
from tokenops.cli.app import build
from tokenops.reports.action_options import command_line
from tokenops.reports.actions import ACTIONS
from tokenops.reports.endpoints import ENDPOINTS, Endpoint
from tokenops.reports.registry import PROGRAM_REPORTS, REPORTS
from tokenops.server.answers import COUNT_PINGS
from tokenops.server.mcp.tools import TOOLS
from tokenops.settings.cuts import KEYS

VIEWS = {}  # by route: the first tool that has it, and the view
for tool in reversed(TOOLS):
    VIEWS |= {(type(v), v.route): (tool, name, v) for name, v in tool.views.items()}
GIVEN = {
    "sql": {"query": "SELECT model, directory, count(*) AS n FROM turns GROUP BY ALL ORDER BY ALL"},
    "decisions/{id}": {"term": DECISION},
    "workflows/{workflow_id}": {"workflow_id": "claude-code:s1"},
    "pricing": {"model": "claude-opus-5-6"},
    "explain": {"term": "rework"},
}
VALIDATOR = jsonschema.Draft202012Validator


def test_every_report_has_a_route_and_a_view_and_every_action_a_tool():
    assert [report.command for report in REPORTS if not report.route] == ["sql"]
    viewed = {view.command for *_, view in VIEWS.values() if isinstance(view, Endpoint)}
    assert viewed == {report.command for report in (*REPORTS, *PROGRAM_REPORTS)}
    tooled = {v.route for t in TOOLS for v in t.views.values() if not isinstance(v, Endpoint)}
    assert tooled == set(ACTIONS)


def from_the_command_line(view, values, capfdbinary):
    if view.command not in {report.command for report in REPORTS}:
        return None
    options = {name.rstrip("_"): value for name, value in values.items()}
    arguments = [options.pop(name) for name in ("query", "term") if name in options]
    flags = command_line(**options).split()[1:]
    build().main([*view.command.split(), *arguments, *flags, "--json"], standalone_mode=False)
    return json.loads(capfdbinary.readouterr().out)


def differences(whole, other, place=""):
    """Where `other` is not `whole`, but for private things left out."""
    if isinstance(whole, dict) and isinstance(other, dict) and len(whole) == len(other):
        for (key, a), b in zip(whole.items(), other.values(), strict=True):
            yield from differences(a, b, f"{place}.{key}")
    elif isinstance(whole, list) and isinstance(other, list) and len(whole) == len(other):
        for a, b in zip(whole, other, strict=True):
            yield from differences(a, b, place)
    elif isinstance(whole, str | list | dict) and other is None:
        return
    elif whole != other and "<path>" not in str(other) and not place.endswith("_withheld"):
        yield place, whole, other


def uncut(whole, notes):
    for note in notes:
        *way, last = (int(key) if key.isdecimal() else key for key in note["field"].split("."))
        holder = whole
        for key in way:
            holder = holder[key]
        assert len(holder[last]) == note["of"]
        holder[last] = holder[last][: note["shown"]]
    return whole


def test_all_three_agree_and_only_quote_gives_private_text(home, capfdbinary, monkeypatch):
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)  # `config` shows them
    furnish(home)
    marked, wrong = set(), []

    async def compare(client, http, document, tool, name, view):
        options = GIVEN.get(view.route, {})
        named = {
            key: options[p.option] for key, p in view.parameters.items() if p.option in options
        }
        asked = named | ({tool.selector: name} if tool.selector else {})
        printed = from_the_command_line(view, view.values(named), capfdbinary)
        served = None
        if endpoint := ENDPOINTS.get(view.route):
            path = re.sub("{.*}", next(iter(options.values()), ""), view.route)
            reply = http.get(f"/api/{path}", params={} if path != view.route else options)
            assert reply.status_code == 200, (view.route, reply.text)
            served = reply.json()
            described = document["paths"][f"/api/{endpoint.route}"]["get"]["responses"]["200"]
            schema = described["content"]["application/json"]["schema"]
            VALIDATOR(schema | {"components": document["components"]}).validate(served)
        plain, quoted = None, await client.call_tool(tool.name, asked | {"quote": True})
        assert not quoted.is_error, (view.route, quoted.content)
        if MARKER in re.sub(r'"warnings":\[.*?\]', "", quoted.content[0].text):
            marked.add(view.route)
            plain = await client.call_tool(tool.name, asked)
            assert plain.is_error == (view.route == "sql")
        assert json.loads(quoted.content[0].text) == quoted.structured_content
        private = re.findall(f".{{0,40}}(?:{MARKER}|{home.parent.name})", f"{served} {plain}")
        wrong.extend((view.route, text) for text in private)
        assert SECRET not in f"{served} {plain} {quoted}", view.route
        if printed is not None and served is not None:
            wrong.extend(differences(printed, served, view.route))
        for expected, got in ((printed, quoted), (served, plain)):
            if expected is not None and got and view.command not in COUNT_PINGS:
                got = dict(got.structured_content)
                whole = {tool.selector: name, name: expected} if tool.selector else expected
                if uncut(whole, got.pop("cut", ())) != got:
                    wrong.append((view.route, *differences(whole, got)))

    async def compare_all(http):
        document = http.get("/api/openapi.json").json()
        async with mcp_client() as client:
            reads = [each for each in VIEWS.values() if isinstance(each[2], Endpoint)]
            for each in sorted(reads, key=lambda each: each[2].command not in COUNT_PINGS):
                await compare(client, http, document, *each)

    with running_daemon() as (url, token):
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120) as http:
            asyncio.run(compare_all(http))
            others = [f"spend?by={key}" for key in KEYS] + ["spend/export", "explain"]
            for route in others:
                assert MARKER not in http.get(f"/api/{route}").raise_for_status().text, route
            story = http.get("/api/story").json()
            models = http.get("/api/spend/summary?workflow_id=claude-code:s1").json()["rows"]

    assert wrong == []
    assert marked >= {
        "story",
        "coach/prompts",
        "spend/commits",
        "checkup",
        "tasks",
        "config",
        "sql",
    }
    assert (story["titles_withheld"], story["paths_withheld"]) == (True, True)
    assert [(row["key"], row["turns"]) for row in models] == [("claude-opus-5-6", 8)]
