"""Whether the daemon is installed, runs and answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ...settings import daemon
from ...settings.paths import tilde
from ...wiring import service
from ..private import Private


@dataclass(frozen=True, slots=True)
class DaemonState:
    state: Literal["running", "not_answering", "stopped"]
    manager: str | None
    installed: bool
    unit: Private[str | None]
    log: str
    supervised: bool = False
    url: str | None = None
    pid: int | None = None
    version: str | None = None
    started_at: datetime | None = None

    @property
    def exit_code(self) -> int:
        return int(self.state != "running")


def daemon_state() -> DaemonState:
    manager, file, info, answers = service.status()
    unit = (manager, bool(file), file and tilde(file), tilde(daemon.file(daemon.LOG)))
    if info is None:
        return DaemonState("stopped", *unit)
    process = (info.supervised, info.local_url, info.pid, info.version, info.started_at)
    return DaemonState("running" if answers else "not_answering", *unit, *process)
