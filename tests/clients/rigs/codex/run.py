"""Run a command beside the real Codex CLI and the mock API, sealed off from this machine.

Usage (Linux with unshare, ip, git and node; tested as root only):

    npm install --prefix CLIENT @openai/codex@0.177.4
    python3 run.py CLIENT STATE script.json -- codex exec "Fix the rounding bug"

The command gets a loopback-only network, a fresh environment and a dummy key.
STATE/home appears as /home/dev and hides the rest of /home, so keep Python,
node and whatever you test outside /home, or inside STATE/home. Other folders
stay visible and writable. The working directory is a small git repository,
/home/dev/shop. STATE is kept between runs: put hooks.json or config.toml edits
in STATE/home/.codex, and read what the model was sent in STATE/home/mock-log.

Hooks run only once trusted, or with `codex exec --dangerously-bypass-hook-trust`.
To test a proxy, start it and codex in one `sh -c`, and point base_url at the
proxy; the mock listens on 127.0.0.1:8399. mock_api.py explains script.json.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from mock_api import Mock

HOME = Path("/home/dev")
PORT = 8399
CONFIG = f"""\
model = "gpt-6.1-sol"
model_provider = "mock"
model_reasoning_effort = "medium"
approval_policy = "never"
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{PORT}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"""
SEED_FILES = {
    ".codex/config.toml": CONFIG,
    ".gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n",
    "shop/AGENTS.md": "Keep prices in cents.\n",
    "shop/cart.py": "def total(prices):\n    return int(sum(prices))\n",
}
SEED_REPO = (
    "git init -qb fix/rounding && git add . && git commit -qm 'Add cart'"
    " && git remote add origin https://git.example.com/dev/shop.git"
)


def seal(client: Path, state: Path) -> dict[str, str]:
    """Inside the new namespaces: mount the scratch home and return the client's environment."""
    node = Path(shutil.which("node") or sys.exit("node is not on PATH")).parent
    (state / "home").mkdir(parents=True, exist_ok=True)
    (state / "client").mkdir(exist_ok=True)
    (state / "dev").mkdir(exist_ok=True)
    for command in (
        ["ip", "link", "set", "lo", "up"],
        ["mount", "--bind", str(client), str(state / "client")],
        ["mount", "--bind", str(state / "home"), str(state / "dev")],
        ["mount", "--rbind", str(state), "/home"],
    ):
        subprocess.run(command, check=True)
    path = f"/home/client/node_modules/.bin:{node}:/usr/bin:/bin"
    return {
        "HOME": str(HOME),
        "PATH": path,
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "MOCK_API_KEY": "dummy",
    }


def seed(env: dict[str, str]) -> None:
    """Write the config and the repository, keeping whatever is already there."""
    for name, text in SEED_FILES.items():
        file = HOME / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            file.write_text(text)
    if not (HOME / "shop/.git").exists():
        subprocess.run(["sh", "-c", SEED_REPO], cwd=HOME / "shop", env=env, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("client", "state", "script"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("command", nargs="+")
    parser.add_argument(
        "--timeout", type=float, default=90, help="seconds before the command is stopped"
    )
    parser.add_argument("--sealed", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.sealed:
        # The PID namespace ends whatever the client leaves running.
        unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        if os.geteuid() != 0:
            unshare.append("--map-root-user")
        again = [sys.executable, "-B", __file__, "--sealed", *sys.argv[1:]]
        return subprocess.call(
            [*unshare, *again], env={"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
        )
    script = json.loads(args.script.read_text())
    env = seal(args.client, args.state)
    seed(env)
    threading.Thread(
        target=Mock(script, HOME / "mock-log", PORT).serve_forever, daemon=True
    ).start()
    return subprocess.call(
        args.command, cwd=HOME / "shop", env=env, stdin=subprocess.DEVNULL, timeout=args.timeout
    )


if __name__ == "__main__":
    sys.exit(main())
