"""Stands in for systemctl and launchctl: it reads the unit, and really starts its command."""

import os
import plistlib
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

PID = Path.home() / "unit.pid"


def systemd_unit():
    text = (Path.home() / ".config/systemd/user/tokenops.service").read_text().replace("%%", "%")

    def values(key):
        return re.findall(f"^{key}=(.*)$", text, re.MULTILINE)

    environment = dict(shlex.split(line)[0].split("=", 1) for line in values("Environment"))
    log = values("StandardError")[0].removeprefix("append:")
    return shlex.split(values("ExecStart")[0]), environment, log


def launchd_unit(path):
    unit = plistlib.loads(Path(path).read_bytes())
    return unit["ProgramArguments"], unit["EnvironmentVariables"], unit["StandardErrorPath"]


def start(command, environment, log):
    with open(log, "ab") as errors:
        started = subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=errors, cwd="/"
        )
    PID.write_text(str(started.pid))


def stop():
    if not PID.exists():
        sys.exit("Not loaded.")
    pid = int(PID.read_text())
    PID.unlink()
    os.kill(pid, signal.SIGTERM)


DOMAIN = f"gui/{os.getuid()}"
match sys.argv[1:]:
    case ["--user", "enable", "--now", "tokenops.service"]:
        start(*systemd_unit())
    case ["bootstrap", domain, path] if domain == DOMAIN:
        start(*launchd_unit(path))
    case ["--user", "disable", "--now", "tokenops.service"]:
        stop()
    case ["bootout", job] if job == f"{DOMAIN}/tokenops":
        stop()
    case ["--user", "daemon-reload"] | ["enable", _]:
        pass
    case other:
        sys.exit(f"Unknown command: {other}")
