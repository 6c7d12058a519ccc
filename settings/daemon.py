"""The files by which other processes find the daemon, and see how it is."""

import os
import re
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from . import paths
from .sections.daemon import Address, Tls
from .state_files import read_state

if TYPE_CHECKING:
    import ssl

INFO, HEALTH, LOCK, LOG = "daemon.url", "daemon.health", "daemon.lock", "daemon.log"
GOOD_CONFIG = "last-good-config.yaml"
SUPERVISED = "_TOKENOPS_SUPERVISED"  # set by the service unit
MDNS_NAME = "tokenops.local"


class DaemonInfo(Struct, frozen=True):
    url: str  # for other machines, where it listens for them
    local_url: str
    addr: str
    tls: bool
    pid: int
    started_at: datetime
    dashboard_token: str
    version: str = ""
    certificate: str | None = None  # the file that a client must trust
    supervised: bool = False


class TaskState(Struct, frozen=True):
    ran_at: datetime
    error: str | None = None


class Health(Struct):
    """What the daemon has to tell `status`."""

    tasks: dict[str, TaskState] = {}
    faults: dict[str, str] = {}  # by the setting that is not in force


def file(name: str) -> Path:
    return paths.data_dir() / name


def build() -> str:
    """The version that is installed now, which a running daemon may be older than."""
    with suppress(OSError):
        return Path(__file__).with_name("build.txt").read_text("utf-8").partition("\n")[0]
    return ""


def token() -> str:
    """Made on first use and kept, so that a client's copy outlives a restart."""
    from .files import locked, write_file

    with locked(path := file("dashboard.token")):
        with suppress(FileNotFoundError, UnicodeError):
            if re.fullmatch("[!-~]{32,}", kept := path.read_text("ascii").strip()):
                return kept
        write_file(path, (made := os.urandom(32).hex()).encode())
    return made


def running() -> DaemonInfo | None:
    """A killed daemon leaves its file behind and its pid may be reused, so its lock decides."""
    if not (info := read_state(file(INFO), DaemonInfo)):
        return None
    from filelock import FileLock, Timeout

    try:
        with FileLock(file(LOCK), timeout=0.02, poll_interval=0.01, mode=0o600):
            return None
    except Timeout:
        return info


def local_url(listen: Address, tls: Tls) -> str:
    """Where the daemon answers on this machine, or will once it runs."""
    if info := running():
        return info.local_url
    place = listen.replace("0.0.0.0:", "127.0.0.1:").replace("[::]", "[::1]")
    return f"{'https' if tls.enabled else 'http'}://{place}"


def trust(info: DaemonInfo) -> "ssl.SSLContext":
    """Accepts the daemon's own certificate, whoever issued it and for whatever names."""
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if info.certificate:
        context.load_verify_locations(info.certificate)
    return context


def healthy(info: DaemonInfo, seconds: float = 2) -> bool:
    """Whether it answers /healthz."""
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    place = info.local_url.partition("://")[2]
    try:
        if info.tls:
            connection = HTTPSConnection(place, timeout=seconds, context=trust(info))
        else:
            connection = HTTPConnection(place, timeout=seconds)
        with closing(connection):
            connection.request("GET", "/healthz")
            with connection.getresponse() as reply:
                return reply.status == 200
    except (OSError, HTTPException):
        return False


def health() -> Health:
    return read_state(file(HEALTH), Health) or Health()
