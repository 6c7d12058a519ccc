"""Hooks go into a client's files beside the user's own, and come out without a trace."""

import asyncio
import json
import shlex
import subprocess

import pytest

from support import tokenops, tokenops_json
from tokenops.reports.findings import _guard
from tokenops.reports.setup.hooks import build
from tokenops.server.chores import opencode_plugin
from tokenops.settings.errors import TokenOpsError
from tokenops.wiring import hooks, launcher

CLIENTS = ("claude-code", "codex", "cursor", "opencode")
THEIRS = {"type": "command", "command": "their-tool --tokenops read-guard"}
SHARED = {"hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": []}, "theme": "dark"}


def put(client, text):
    (file := hooks.hooks_file(client)).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def states(client):
    return {each.hook: each.state for each in build(client).hooks}


@pytest.mark.parametrize(
    ("client", "text"),
    [
        *((client, None) for client in CLIENTS),
        ("claude-code", json.dumps(SHARED, indent="\t").replace("\n", "\r\n")),
        ("claude-code", '{"hooks":{}}'),
        ("codex", json.dumps(SHARED)),
        ("cursor", '{"version": 1, "hooks": {}}'),
        ("cursor", '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}\n'),
    ],
)
def test_installing_twice_and_removing_one_by_one_gives_back_the_bytes(client, text):
    file, wanted = put(client, text) if text else hooks.hooks_file(client), hooks.supported(client)
    assert [hooks.install(wanted, client).changed for _ in range(2)] == [True, False]
    for at, hook in enumerate(wanted):
        assert {entry.hook for entry in hooks.status(client)} == set(wanted[at:])
        assert hooks.uninstall([hook], client).hooks == [hook]
    assert (file.read_bytes().decode() if file.exists() else None) == text
    assert not hooks.uninstall(wanted, client).changed


def test_an_older_entry_is_replaced_and_a_hook_in_our_group_stays():
    old = {"type": "command", "command": "/old/tokenops", "args": ["read-guard"]}
    twice = {"type": "command", "command": "/old/tokenops coach-hook --budget 7"}
    events = {"PreToolUse": [{"matcher": "Read", "hooks": [old, THEIRS]}]}
    file = put("claude-code", json.dumps({"hooks": events | {"Stop": [{"hooks": [twice] * 2}]}}))
    assert states("claude-code")["coach"] == "program missing"

    hooks.install(["coach", "read-guard"], "claude-code")
    assert "/old/" not in file.read_text()
    assert [(e.event, e.budget) for e in hooks.status("claude-code")[:1]] == [("Stop", 7)]
    assert [states("claude-code")[hook] for hook in ("coach", "read-guard")] == ["installed"] * 2

    file.write_text(file.read_text() + "\n")  # so that no receipt applies
    hooks.uninstall(hooks.HOOKS, "claude-code")
    left = {"PreToolUse": [{"matcher": "Read", "hooks": [THEIRS]}]}
    assert json.loads(file.read_text()) == {"hooks": left}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_budget_stays_until_it_is_changed(client):
    def after(budget):
        hooks.install(["coach"], client, budget)
        return hooks.status(client)[0].budget

    assert [after(budget) for budget in (12.5, None, 30, 0)] == [12.5, 12.5, 30, None]


def test_cursors_entries_are_flat():
    file = hooks.install(["coach"], "cursor").file
    command = launcher.command("coach-hook", "--client", "cursor") + " || echo {}"
    expected = {"version": 1, "hooks": {"stop": [{"command": command, "timeout": 10}]}}
    assert json.loads(file.read_text()) == expected


@pytest.mark.parametrize(("client", "why"), [("codex", "no file-read tool"), ("cursor", "observe")])
def test_a_hook_that_a_client_cannot_run_is_refused_with_the_rest(client, why):
    with pytest.raises(TokenOpsError, match=why):
        hooks.install(["coach", "read-guard"], client)
    assert not hooks.hooks_file(client).exists()


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude-code", '{"a": 1,}'),
        ("claude-code", '{"hooks": []}'),
        ("codex", '{"hooks": {"Stop": {}}}'),
        ("opencode", "export default {}"),
    ],
)
def test_a_file_that_is_not_understood_is_named_and_left(client, text):
    file = put(client, text)
    with pytest.raises(TokenOpsError, match=file.name):
        hooks.install(["coach"], client)
    assert file.read_text() == text


@pytest.mark.parametrize("script", [None, "echo usage >&2; exit 2"], ids=["gone", "other version"])
@pytest.mark.parametrize(("client", "printed"), [("claude-code", ""), ("cursor", "{}\n")])
def test_an_entry_exits_0_whatever_became_of_the_program(
    home, monkeypatch, client, printed, script
):
    (program := home / "my tools/tokenops").parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    with monkeypatch.context() as started:
        started.setattr("sys.argv", [str(program)])
        [[entry]] = json.loads(hooks.install(["boundary"], client).file.read_text())[
            "hooks"
        ].values()
    if not script:
        program.unlink()

    command = entry.get("hooks", [entry])[0]["command"]
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, printed)
    assert states(client)["boundary"] == ("other program" if script else "program missing")


def test_everywhere_is_each_installed_client_and_goes_on_past_a_broken_file(home):
    put("claude-code", "{")
    (home / ".cursor").mkdir()
    changes = {change.client: change for change in hooks.install_everywhere()}
    assert "is not JSON" in changes["claude-code"].error
    assert changes["cursor"].hooks == ["coach", "route-guard"]
    installed = [client for client, change in changes.items() if change.changed]
    assert [each for each in installed if hooks.uninstall(hooks.HOOKS, each).changed] == installed


def test_the_daemon_renews_our_plugin_as_it_was_wired_and_no_other():
    def renewed(text):
        file = put("opencode", text)
        asyncio.run(opencode_plugin(None))
        return file.read_text()

    current = hooks.install(["coach"], "opencode", 9).file.read_text()
    current = current.replace(launcher.launcher()[0], "/elsewhere/tokenops")
    (wired,) = (line for line in current.splitlines() if line.startswith("const WIRED"))
    assert renewed(f"// Written by TokenOps 0.0.1\n{wired}\nold();\n") == current
    assert renewed(f"// Mine\n{wired}\n") == f"// Mine\n{wired}\n"


def test_the_commands_that_findings_suggest_install_their_guards():
    for name in ("read-guard", "route-guard"):
        tokenops(*shlex.split(_guard(name, {"installed": False}, "")[1])[1:])
    assert hooks.installed_hooks() == {"read-guard", "route-guard"}
    shown = {each["hook"]: each["state"] for each in tokenops_json("hooks", "status")["hooks"]}
    assert (shown["read-guard"], shown["coach"]) == ("installed", "not installed")
    assert "read-guard, route-guard" in tokenops("hooks", "uninstall").stdout


def test_codex_is_said_to_need_trust():
    assert "Not armed yet" in tokenops("hooks", "install", "--coach", "--client", "codex").stdout
    assert states("codex")["coach"] == "not trusted"


def test_uninstall_takes_the_hooks_from_every_agent_even_past_a_broken_file():
    for client in ("claude-code", "codex", "cursor"):
        hooks.install(["coach"], client)
    assert "hooks status --client codex" in tokenops("hooks", "status").stdout
    hooks.hooks_file("codex").write_text("{")

    done = tokenops("hooks", "uninstall", check=False)

    assert (done.returncode, "hooks.json" in done.stderr) == (1, True)
    assert hooks.status("claude-code") == hooks.status("cursor") == []
