"""Installing and removing hooks, as the real agents see it."""

import json

import pytest

from clients.agents import HOME, TOKENOPS

THEIRS = {"hooks": [{"type": "command", "command": f"touch {HOME}/their-hook-ran"}]}
PLUGIN = f"""import {{ writeFileSync }} from "node:fs";
writeFileSync("{HOME}/their-hook-ran", "");
export default {{ id: "theirs", server: async () => ({{}}), setup: async () => {{}} }};
"""
OWN_FILES = {
    "claude-code": (".claude/settings.json", json.dumps({"hooks": {"Stop": [THEIRS]}}, indent=3)),
    "codex": (".codex/hooks.json", json.dumps({"hooks": {"Stop": [THEIRS]}})),
    "opencode": (".config/opencode/plugins/theirs.js", PLUGIN),
}


def install_all(agent):
    names = ("--coach", "--read-guard", "--shell-reads", "--route-guard", "--boundary")
    agent.tokenops("hooks", "install", *names, "--client", agent.client)
    agent.tokenops("config", "set", "coach.powers.waste", "autonomous")


def files(agent):
    own = (agent.home / ".tokenops", agent.home / ".config/tokenops")
    paths = (path for path in agent.home.rglob("*") if not any(map(path.is_relative_to, own)))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_uninstall_leaves_the_agent_as_it_was(agent):
    name, text = OWN_FILES[agent.client]
    (agent.home / name).parent.mkdir(parents=True, exist_ok=True)
    (agent.home / name).write_text(text)
    before = files(agent)

    install_all(agent)
    assert files(agent) != before
    agent.tokenops("hooks", "uninstall", "--client", agent.client)
    assert files(agent) == before

    agent.run("Look twice", *[agent.read("notes.txt")] * 2)
    assert "TokenOps" not in agent.sent()
    assert not (agent.home / ".tokenops/hooks").exists()
    assert (agent.home / "their-hook-ran").exists()


@pytest.mark.parametrize(
    "program", [None, "echo 'No such command' >&2; exit 2"], ids=["gone", "old"]
)
def test_the_agent_goes_on_without_a_working_program(agent, program):
    install_all(agent)
    status = agent.tokenops("hooks", "status", "--json", "--client", agent.client)
    wired = agent.home / json.loads(status.stdout)["file"].removeprefix("~/")
    assert str(TOKENOPS) in wired.read_text()
    wired.write_text(wired.read_text().replace(str(TOKENOPS), f"{HOME}/tokenops"))
    if program:
        (agent.home / "tokenops").write_text(f"#!/bin/sh\n{program}\n")
        (agent.home / "tokenops").chmod(0o755)

    agent.run("Carry on", agent.read("notes.txt"), agent.shell("touch made"))

    assert len(agent.requests()) == 3
    assert "second line" in agent.sent()
    assert (agent.project / "made").exists()


ASK_CODEX = """
{ printf '%s\\n' '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"t","version":"1"}}}' \
  '{"method":"initialized"}' '{"id":2,"method":"hooks/list","params":{}}'
  until [ -s ~/listed ]; do sleep 0.1; done; } | codex app-server | grep --line-buffered '"id":2' >~/listed
"""  # noqa: E501


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_status_says_trusted_once_codex_does(agent):
    def states():
        status = agent.inside(TOKENOPS, "hooks", "status", "--json", "--client", "codex")
        return {hook["state"] for hook in json.loads(status.stdout)["hooks"]}

    install_all(agent)
    assert states() == {"not trusted"}
    agent.inside("bash", "-c", ASK_CODEX)
    with (agent.home / ".codex/config.toml").open("a") as config:
        for hook in json.loads((agent.home / "listed").read_text())["result"]["data"][0]["hooks"]:
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    assert states() == {"installed"}
