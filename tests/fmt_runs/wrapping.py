"""A noisy command with a formatter of its own, so that no test depends on a built-in one."""

import os
import re
import subprocess
import sys
from pathlib import Path

FMT = [sys.executable, "-P", "-m", "tokenops.cli", "fmt"]
CONFIG = """
optimizer:
  command_fmt:
    formatters:
      - command: noisy
        critical: [error]
        drop: {balanced: ['^fetching '], aggressive: ['^built ']}
"""
# It prints RAW, then runs its argument.
NOISY = """#!/bin/sh
echo start
i=0; while [ $i -lt 40 ]; do echo "fetching part $i"; i=$((i + 1)); done
printf 'fetching gave an error \\377\\nbuilt one\\n'
eval "$1"
"""
NOISE = b"".join(b"fetching part %d\n" % n for n in range(40))
KEPT = b"fetching gave an error \xff\nbuilt one\n"
RAW, COMPACT = b"start\n" + NOISE + KEPT, b"start\n" + KEPT
FOOTER = re.compile(rb"\[(\d+) lines? left out: tokenops fmt recover (\S+)\]\n\Z")


def set_up(home: Path):
    (home / ".config/tokenops").mkdir(parents=True, exist_ok=True)
    with (home / ".config/tokenops/config.yaml").open("a") as config:
        config.write(CONFIG)
    (home / "bin").mkdir()
    (home / "bin/noisy").write_text(NOISY)
    (home / "bin/noisy").chmod(0o755)


def fmt(*arguments, env=None, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60} | how
    return subprocess.run([*FMT, *map(str, arguments)], env=os.environ | (env or {}), **how)


def run_id(output):
    return FOOTER.search(output)[2].decode()
