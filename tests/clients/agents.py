"""The real agents, each in its own namespaces with a scratch home and a scripted model.

    agent = AGENTS["codex"](tmp_path)
    agent.tokenops("hooks", "install", "--client", agent.client)
    agent.run("Look twice", agent.read("notes.txt"), agent.shell("touch made"))
    assert "made" in os.listdir(agent.project) and "first line" in agent.sent()

`agent.home` is the home folder, which the agent sees as /home/dev. `agent.inside` runs any command
there, with the agent on its PATH. `.ci/install-clients` installs them.
"""

import json
import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RIGS, INSTALLED = Path(__file__).with_name("rigs"), ROOT / ".cache/clients"
TOKENOPS = Path(sys.executable).with_name("tokenops")
HOME = "/home/dev"
PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
NOTES = "first line\nsecond line\n"
# opencode exits before its end-of-turn hook has, and the rig would then end the hook.
LINGER = '"$@" && while grep -qs "[c]oach-hook" /proc/*/cmdline; do sleep 0.1; done'
SCREEN = """
tmux -u new -d -x 200 -y 50 {start}
shown() {{ for _ in $(seq 300); do tmux capture-pane -p >screen; grep -q "$1" screen && return; sleep 0.2; done; }}
cd {home}; shown {ready}; sleep 2
tmux send-keys -l {prompt}; sleep 1; tmux send-keys Enter
shown {until}; sleep 3; cat screen
"""  # noqa: E501


class Agent:
    client: str  # as `--client` names it
    folder: str  # the working directory, below the home
    ready: str  # what its screen shows once it takes a prompt
    headless: tuple[str, ...]  # the command, but for the prompt
    resuming = ("--continue",)

    def __init__(self, scratch):
        self.state = scratch / "rig"
        self.home = self.state / "home"
        self.project = self.home / self.folder
        self.script = self.home / "script.json"
        self.home.mkdir(parents=True)
        self.plan("")
        self.inside("true")  # the first run makes the project
        (self.project / "notes.txt").write_text(NOTES)
        self.tokenops("config", "set", "storage.background_refresh", "false")

    def tokenops(self, *arguments, check=True):
        """Run it as the user would, outside the agent and by the real clock."""
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        return _finished([TOKENOPS, *arguments], env, check)

    def inside(self, *command, check=True):
        env = {"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
        return _finished([sys.executable, *self.rig(), *command], env, check)

    def run(self, prompt, *steps, again=False):
        """One prompt with nobody watching. `again` continues the last session."""
        self.plan(prompt, *steps)
        return self.inside("sh", "-c", LINGER, "-", *self.headless, *self.resuming * again, prompt)

    def screen(self, prompt, *steps, until):
        """One prompt in the agent's own interface: its screen once it shows `until`."""
        self.plan(prompt, *steps)
        given = {"start": shlex.join(self.interactive()), "prompt": prompt, "until": until}
        words = {name: shlex.quote(text) for name, text in (given | {"ready": self.ready}).items()}
        return self.inside("bash", "-c", SCREEN.format(home=HOME, **words)).stdout

    def plan(self, prompt, *steps):
        self.script.write_text(json.dumps({prompt: [*steps, self.say("All done.")]}))

    def path(self, name):
        return f"{HOME}/{self.folder}/{name}"

    def sent(self):
        """Everything that the model was sent, as JSON text."""
        return "\n".join(map(json.dumps, self.requests()))

    def requests(self):
        """The model's turns, without the requests for a title."""
        found = (json.loads(path.read_text()) for path in sorted(self.request_files()))
        return [request for request in found if self.is_a_turn(request)]

    def is_a_turn(self, request):
        return bool(request.get("tools"))


class ClaudeCode(Agent):
    client, folder, ready = "claude-code", "code/app", "shortcuts\\|manual"
    allowed = ("--allowedTools", "Read", "Edit", "Bash", "Agent")
    headless = ("claude", *allowed, "-p")

    def rig(self):
        program = INSTALLED / "claude-code/node_modules/.bin/claude"
        kept = [word for path in (ROOT, sys.prefix, sys.base_prefix) for word in ("--keep", path)]
        files = ["--claude", program, "--state", self.state, "--script", self.script]
        return [RIGS / "claude-code/run.py", *files, *kept, "--"]

    def interactive(self):
        return ["claude", "--permission-mode", "manual", *self.allowed]

    def plan(self, prompt, *steps):
        self.script.write_text(json.dumps({"prompts": {prompt: [*steps, self.say("All done.")]}}))

    def request_files(self):
        return (self.state / "requests").iterdir()

    def is_a_turn(self, request):
        return bool(request.get("body", request).get("tools"))

    def say(self, text):
        return {"content": [{"type": "text", "text": text}]}

    def tool(self, name, **given):
        return {"content": [{"type": "tool_use", "name": name, "input": given}]}

    def read(self, name):
        return self.tool("Read", file_path=self.path(name))

    def shell(self, command):
        return self.tool("Bash", command=command, description="Run it")


class Codex(Agent):
    client, folder, ready = "codex", "shop", "Ask Codex"
    headless, resuming = ("codex", "exec", "--dangerously-bypass-hook-trust"), ("resume", "--last")

    def rig(self):
        return [RIGS / "codex/run.py", INSTALLED / "codex", self.state, self.script, "--"]

    def interactive(self):
        trusted = f'projects={{"{HOME}/{self.folder}"={{trust_level="trusted"}}}}'
        return ["codex", "--dangerously-bypass-hook-trust", "-c", trusted]

    def request_files(self):
        return (self.home / "mock-log").glob("request-*.json")

    def is_a_turn(self, request):
        return "format" not in (request["body"].get("text") or {})  # a title has a schema

    def say(self, text):
        return {"say": text}

    def read(self, name):
        return self.shell(f"cat {name}")

    def shell(self, command):
        script = f"text((await tools.exec_command({{cmd: {json.dumps(command)}}})).output);"
        return {"call": "exec", "input": script}


class Opencode(Agent):
    client, folder, ready = "opencode", "shop", "Ask anything"
    headless = ("opencode", "run")
    program = f"opencode-1/node_modules/opencode-{PLATFORM}/bin/opencode"

    def rig(self):
        return [RIGS / "opencode/run.py", INSTALLED / self.program, self.home]

    def interactive(self):
        return ["opencode"]

    def requests(self):
        """Its mock keeps each request's newest message only."""
        lines = (self.home / "served.jsonl").read_text().splitlines()
        return list(filter(self.is_a_turn, map(json.loads, lines)))

    def say(self, text):
        return {"text": text}

    def read(self, name):
        return {"tool": "read", "input": {"filePath": self.path(name)}}

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}


class Opencode2(Opencode):
    program = f"opencode-2/node_modules/@opencode/cli-{PLATFORM}/bin/opencode"
    headless = ("opencode", "run", "--standalone")

    def read(self, name):
        return {"tool": "read", "input": {"path": self.path(name)}}

    def shell(self, command):
        return {"tool": "shell", "input": {"command": command}}


AGENTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "opencode-1": Opencode,
    "opencode-2": Opencode2,
}


def _finished(command, env, check):
    done = subprocess.run(
        list(map(str, command)), env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
