"""The desktop: its browser, its notifications, and what it launches at login."""

import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from ..settings import paths
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from .launcher import launcher

NOTIFY_SECONDS = 15
LABEL = "tokenops.menubar"
# Words reach a script as data, never as part of it.
APPLESCRIPT = "on run a\ndisplay notification (item 3 of a) with title (item 2 of a)\nend run"
POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$n = New-Object System.Windows.Forms.NotifyIcon;"
    "$n.Icon = [System.Drawing.SystemIcons]::Information; $n.Visible = $true;"
    "$n.ShowBalloonTip(6000, $env:ALERT_TITLE, $env:ALERT_BODY, 'None'); sleep 6; $n.Dispose()"
)


def browse(link: str, environment: Mapping[str, str] | None = None) -> None:
    """From a process of its own, since a browser's launcher may wait for the browser to close."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", link]
    subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, start_new_session=True
    )


def notify(title: str, body: str) -> None:
    command = {
        "darwin": ["osascript", "-e", APPLESCRIPT, "alert", title, body],
        "win32": ["powershell", "-NoProfile", "-WindowStyle", "Hidden", "-Command", POWERSHELL],
    }.get(sys.platform, ["notify-send", "--app-name=TokenOps", "--", title, body])
    words = {"ALERT_TITLE": title, "ALERT_BODY": body}
    try:
        subprocess.run(
            command, env=os.environ | words, capture_output=True, timeout=NOTIFY_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        cause = "is not installed" if isinstance(error, FileNotFoundError) else "reached no desktop"
        raise TokenOpsError(
            f"An alert was not shown, as {command[0]} {cause}. "
            "`tokenops config set alerts.enabled false` turns alerts off."
        ) from None


def login_file() -> Path:
    if sys.platform == "darwin":
        return Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
    if sys.platform == "win32":
        return paths.roaming_dir() / f"Microsoft/Windows/Start Menu/Programs/Startup/{LABEL}.cmd"
    return paths.config_home() / f"autostart/{LABEL}.desktop"


def launch_at_login(wanted: bool) -> Path | None:
    """For the tray icon. Returns the file that was written or removed."""
    path = login_file()
    if wanted:
        write_file(path, _login_entry([*launcher(), "menubar"]))
    elif path.exists():
        path.unlink()
    else:
        return None
    return path


def _login_entry(command: list[str]) -> bytes:
    if sys.platform == "darwin":
        return plistlib.dumps({"Label": LABEL, "ProgramArguments": command, "RunAtLoad": True})
    command = [word.replace("%", "%%") for word in command]
    if sys.platform == "win32":
        start = f'@start "TokenOps" /min {subprocess.list2cmdline(command)}'
        return f"@chcp 65001 >nul\r\n{start}\r\n".encode()
    # A desktop entry is unescaped twice: as a value, then as a quoted argument.
    escaped = (re.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\") for word in command)
    line = " ".join(f'"{word}"' for word in escaped)
    return f"[Desktop Entry]\nType=Application\nName=TokenOps\nExec={line}\n".encode()
