"""Keep the daemon running as a service of the user's own: a systemd unit or a LaunchAgent."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..settings import clock, daemon, paths, spool
from ..settings.config import load_config
from ..settings.errors import TokenOpsError
from ..settings.files import private_folder, write_file
from .launcher import launcher
from .service_units import MANAGERS, STOP_SECONDS, Manager

START_SECONDS = 20
# A service starts with a bare environment. These say where things are, and none is a secret.
CARRIED = (
    *("TOKENOPS_CONFIG", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TZ", "CLAUDE_CONFIG_DIR"),
    *("CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_DB"),
    *("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
)


class Service(NamedTuple):
    manager: str | None  # None where there is neither
    file: Path | None  # None unless it is installed
    daemon: daemon.DaemonInfo | None  # whichever runs, supervised or not
    answers: bool


class Refused(TokenOpsError):
    """The service manager is not there, or would not do it."""


def manager() -> Manager:
    if sys.platform not in MANAGERS:
        raise TokenOpsError(
            "There is no systemd or launchd here. Have your system run `tokenops start` at login."
        )
    return MANAGERS[sys.platform]


def status() -> Service:
    """From files and /healthz alone: that a manager accepted the unit proves nothing."""
    found, info = MANAGERS.get(sys.platform), daemon.running()
    file = found.file() if found and found.file().is_file() else None
    return Service(found.name if found else None, file, info, bool(info and daemon.healthy(info)))


def install(load: bool = True, *, actor: str = "cli") -> bool:
    """Whether the unit's file changed. With `load`, it returns once the daemon answers."""
    load_config()  # a daemon could not start on a bad one
    if load:
        _refuse_beside_unsupervised()
    file, unit = manager().file(), manager().unit([*launcher(), "start"], _environment())
    new = not file.is_file()
    if changed := new or file.read_bytes() != unit:
        write_file(file, unit)
        spool.record_event("daemon_install", manager().name, actor)
    private_folder(paths.data_dir())
    daemon.file(daemon.LOG).touch(0o600)  # else the manager makes it, for all to read
    info = daemon.running()
    if load and (changed or not (info and info.version == daemon.build() and daemon.healthy(info))):
        try:
            restart()
        except Refused:
            if new:  # or `status` would wait for a service that nothing can start
                uninstall(actor=actor)
            raise
    return changed


def uninstall(*, actor: str = "cli") -> bool:
    """Whether there was a unit."""
    if not status().file:
        return False
    _stop()
    manager().file().unlink()
    for command in manager().forget:
        with suppress(TokenOpsError):  # written with --no-load, where no manager runs
            _run(command)
    spool.record_event("daemon_uninstall", manager().name, actor)
    return True


def restart() -> None:
    _refuse_beside_unsupervised()
    if not manager().file().is_file():
        raise TokenOpsError("No service is installed. Run `tokenops daemon install`.")
    _stop()
    log = daemon.file(daemon.LOG)
    logged = log.stat().st_size if log.exists() else 0
    for command in manager().start():
        _run(command)
    if not _wait(lambda: status().answers, START_SECONDS):
        said = log.read_bytes()[logged:].decode(errors="replace") if log.exists() else ""
        last = said.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise TokenOpsError(
            f"{manager().name} took the unit, but no daemon answered within {START_SECONDS} s. "
            f"See `tokenops status` and {paths.tilde(log)}."
            + (f" It ends:\n{last}" if last else "")
        )


def _stop() -> None:
    def stopped() -> bool:
        return not ((info := daemon.running()) and info.supervised)

    try:
        _run(manager().stop())
    except TokenOpsError:
        if not stopped():
            raise
    if not _wait(stopped, STOP_SECONDS):
        raise TokenOpsError(f"The daemon did not stop within {STOP_SECONDS} s. Try again.")


def _refuse_beside_unsupervised() -> None:
    if (info := daemon.running()) and not info.supervised:
        raise TokenOpsError(
            f"The running daemon (pid {info.pid}) was started by hand. Stop it with Ctrl-C or "
            "kill, then run `tokenops start` or `tokenops daemon install`."
        )


def _environment() -> dict[str, str]:
    path = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))
    carried = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    return {"HOME": str(Path.home()), "PATH": path, **carried, daemon.SUPERVISED: "1"}


def _run(command: list[str]) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * STOP_SECONDS
        )
        if not done.returncode:
            return
        cause = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
    except OSError as error:
        cause = error.strerror or str(error)
    except subprocess.TimeoutExpired:
        cause = "it did not finish"
    raise Refused(
        f"`{shlex.join(command)}` failed: {cause.rstrip('.')}. Where {manager().name} does not "
        "run for your user, run `tokenops start` under a supervisor of your own."
    )


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = clock.stopwatch() + seconds
    while not (met := condition()) and clock.stopwatch() < deadline:
        time.sleep(0.1)
    return met
