"""What the benchmark runs, installed under .bench: the wheel, the peers and the homes."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from tokenops.pipelines.demo.home import write_home

ROOT = Path(__file__).parents[2]
BENCH = ROOT / ".bench"
PEERS = {"ccusage": "@ccusage/ccusage-linux-x64@20.0.24"}
PEERS["tokscale"] = "@tokscale/cli-linux-x64-gnu@4.17.0"
AGENT_FOLDERS = (".claude", ".codex", ".gemini", ".local", ".pi")


def install_wheel():
    pip = [BENCH / "env/bin/pip", "install", "--quiet"]
    if not pip[0].exists():
        subprocess.run([sys.executable, "-m", "venv", BENCH / "env"], check=True)
    shutil.rmtree(ROOT / "build", ignore_errors=True)
    subprocess.run([*pip, ROOT], check=True)
    return BENCH / "env/bin"


def install_peers():
    """The native binaries, without their Node launchers."""
    folder = BENCH / "peers"
    if not folder.exists():
        subprocess.run(["npm", "install", "--prefix", folder, *PEERS.values()], check=True)
    binaries = {name: next(folder.glob(f"node_modules/@{name}/*/bin/{name}")) for name in PEERS}
    for binary in binaries.values():
        binary.chmod(0o755)
    return binaries


def grown(gigabytes):
    """A year of Claude Code transcripts from the demo generator, made once a day."""
    folder = BENCH / f"grown-{gigabytes}"
    truth = folder / "truth.json"
    today = str(datetime.now(UTC).date())
    if not truth.exists() or json.loads(truth.read_text())["made"] != today:
        shutil.rmtree(folder, ignore_errors=True)
        size = int(gigabytes * 1e9)
        totals = write_home(folder, days=365, agents=["claude-code"], size_bytes=size)
        total = sum(totals.values(), Counter())
        kept = {name: n for name, n in total.items() if name == "turns" or "tokens" in name}
        truth.write_text(json.dumps({"made": today, "total": kept}))
    return folder


def scratch_home(name, source=None):
    """A home that only links to the source's transcripts, so that nothing is written there."""
    home = BENCH / "homes" / name
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    for folder in AGENT_FOLDERS:
        if source and (source / folder).exists():
            (home / folder).symlink_to((source / folder).resolve())
    return home


def newest_tenth(source):
    """The same last week with a tenth of the history behind it."""
    home = scratch_home("tenth")
    files = [
        path for name in AGENT_FOLDERS for path in (source / name).rglob("*") if path.is_file()
    ]
    for path in sorted(files, key=lambda path: path.stat().st_mtime)[-len(files) // 10 :]:
        copy = home / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    return home
