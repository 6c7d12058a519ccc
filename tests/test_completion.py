"""Tab completion, installed as the README says and used at a real shell's prompt."""

import os
import re
import select
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

PROMPT, HOME_KEY = "ready>", "\x01"


@contextmanager
def terminal(shell):
    """A function that types a line at an interactive shell, and returns what follows it."""
    ours, theirs = os.openpty()
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "TERM": "vt100"}
    command = ["setsid", "--ctty", shell, "-i"]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env)

    def enter(keys, *until):
        os.write(ours, f"{keys}\n".encode())
        shown = b""
        while not re.search(".*".join(until).encode(), shown, re.DOTALL):
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096)
        return shown.decode()

    try:
        enter("", PROMPT)
        yield enter
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_options_and_values(home, shell):
    if not (shutil.which(shell) and shutil.which("setsid")):
        pytest.skip(f"{shell} or setsid is not installed: run .ci/install-shells")
    (home / f".{shell}rc").write_text(f"PS1='{PROMPT}'\n")
    with terminal(shell) as enter:
        enter("tokenops --install-completion", "restart the terminal")

    completed = {
        "chec": "checkup",
        "plan head": "plan headroom",
        "routing rule uns": "routing rule unset",
        "spend --forecast-": "spend --forecast-days",
        "spend waste --da": "spend waste --days",
        "init --preset auto": "init --preset autopilot",
    }
    with terminal(shell) as enter:
        for typed, whole in completed.items():
            shown = enter(f"tokenops {typed}\t{HOME_KEY}printf '<%s>' ", "<tokenops>", PROMPT)
            assert "".join(f"<{word}>" for word in ["tokenops", *whole.split()]) in shown
