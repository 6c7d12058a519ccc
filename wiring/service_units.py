"""What systemd and launchd are told: the unit's file, and the commands that work it."""

import os
import plistlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..settings import daemon, paths
from ..settings.errors import TokenOpsError

NAME = "tokenops"
UNIT = f"{NAME}.service"
STOP_SECONDS = 30


class Manager(NamedTuple):
    name: str
    file: Callable[[], Path]
    unit: Callable[[list[str], dict[str, str]], bytes]  # from a command and its environment
    start: Callable[[], list[list[str]]]  # from stopped, and at each login from now on
    stop: Callable[[], list[str]]  # fails when it is not loaded
    forget: list[list[str]]  # once the file is gone


def _systemd_file() -> Path:
    return paths.config_home() / "systemd/user" / UNIT


def _systemd_unit(command: list[str], environment: dict[str, str]) -> bytes:
    program, *arguments = command
    if re.search(r"""["'\\\x00-\x1f]""", program):  # it refuses these however they are escaped
        command = ["/usr/bin/env", program, *arguments]
    words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
    if "\n" in (log := str(daemon.file(daemon.LOG)).replace("%", "%%")):
        raise TokenOpsError("A systemd unit cannot name a home folder with a line break in it.")
    lines = (
        "[Unit]",
        "Description=TokenOps daemon",
        "After=network-online.target",
        "",
        "[Service]",
        "Type=simple",
        f"ExecStart={' '.join(map(_quoted, words))}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        "Restart=on-failure",
        "RestartSec=5",
        "KillMode=mixed",  # the daemon stops its own children, once their requests are answered
        f"TimeoutStopSec={STOP_SECONDS}",
        f"StandardError=append:{log}",
        "",
        "[Install]",
        "WantedBy=default.target",
    )
    return os.fsencode("\n".join(lines) + "\n")


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'


def _systemctl(*arguments: str) -> list[str]:
    return ["systemctl", "--user", *arguments]


def _launchd_file() -> Path:
    return Path.home() / f"Library/LaunchAgents/{NAME}.plist"


def _launchd_unit(command: list[str], environment: dict[str, str]) -> bytes:
    return plistlib.dumps(
        {
            "Label": NAME,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 5,
            "ExitTimeOut": STOP_SECONDS,
            "StandardErrorPath": str(daemon.file(daemon.LOG)),
        }
    )


def _domain() -> str:
    return f"gui/{os.getuid()}"


MANAGERS = {
    "linux": Manager(
        "systemd",
        _systemd_file,
        _systemd_unit,
        lambda: [_systemctl("daemon-reload"), _systemctl("enable", "--now", UNIT)],
        lambda: _systemctl("disable", "--now", UNIT),
        [_systemctl("daemon-reload")],
    ),
    "darwin": Manager(
        "launchd",
        _launchd_file,
        _launchd_unit,
        lambda: [
            ["launchctl", "enable", f"{_domain()}/{NAME}"],
            ["launchctl", "bootstrap", _domain(), str(_launchd_file())],
        ],
        lambda: ["launchctl", "bootout", f"{_domain()}/{NAME}"],
        [],
    ),
}
