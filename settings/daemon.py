"""The daemon's settings, and the files by which other processes find it and see how it is."""

import os
import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import msgspec
from msgspec import Meta, Struct

from . import paths, periods
from .values import Checked

if TYPE_CHECKING:
    import ssl

INFO, HEALTH, LOCK, LOG = "daemon.url", "daemon.health", "daemon.lock", "daemon.log"
GOOD_CONFIG = "last-good-config.yaml"
SUPERVISED = "_TOKENOPS_SUPERVISED"  # set by the service unit
MDNS_NAME = "tokenops.local"
HostName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9.:*\[\]_-]+$")]


class Address(Checked):
    allowed = "a host and a port, such as 127.0.0.1:7878 or [::1]:7878"

    @staticmethod
    def tidy(text: str) -> str | None:
        found = re.fullmatch(r"(\[[0-9a-f:.]+\]|[a-z0-9.-]+):([0-9]{1,5})", text := text.lower())
        return text if found and int(found[2]) < 1 << 16 else None

    @property
    def host(self) -> str:
        return self.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.rpartition(":")[2])


class Span(Checked):
    allowed = "a duration such as 15s, 5m or 1h"
    floor: ClassVar[timedelta] = timedelta(seconds=1)

    def __new__(cls, text: str) -> Self:
        if (span := super().__new__(cls, text)).timedelta < cls.floor:
            raise ValueError(f"Give {cls.allowed}.")
        return span

    @staticmethod
    def tidy(text: str) -> str | None:
        return text.lower() if periods.duration(text) else None

    @property
    def timedelta(self) -> "timedelta":
        return periods.duration(self) or timedelta()


class Minutes(Span):
    allowed = "a minute or more, such as 15m or 1h"
    floor = timedelta(minutes=1)


class Hours(Span):
    allowed = "an hour or more, such as 24h or 7d"
    floor = timedelta(hours=1)


class Log(Struct, frozen=True):
    level: Literal["debug", "info", "warn", "error"] = "info"
    format: Literal["text", "json"] = "text"


class Shutdown(Struct, frozen=True):
    timeout: Span = Span("15s")


class Tls(Struct, frozen=True):
    enabled: bool = False
    cert_dir: Path | None = None
    hostnames: list[HostName] = []

    @property
    def folder(self) -> Path:
        return self.cert_dir or paths.data_dir() / "certs"


class Mdns(Struct, frozen=True):
    enabled: bool | None = None  # unset: only when other machines can reach the daemon
    instance_name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9 _-]{1,63}$")] | None = None


class Watch(Struct, frozen=True):
    interval: Minutes = Minutes("15m")


class PriceRefresh(Struct, frozen=True):
    disabled: bool = False
    interval: Hours = Hours("24h")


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
    from filelock import FileLock

    from .files import private_folder, write_file

    path = private_folder(paths.data_dir()) / "dashboard.token"
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        with suppress(FileNotFoundError, UnicodeError):
            if re.fullmatch("[!-~]{32,}", kept := path.read_text("ascii").strip()):
                return kept
        write_file(path, (made := os.urandom(32).hex()).encode())
    return made


def running() -> DaemonInfo | None:
    """A killed daemon leaves its file behind and its pid may be reused, so its lock decides."""
    try:
        info = msgspec.json.decode(file(INFO).read_bytes(), type=DaemonInfo)
    except (OSError, msgspec.DecodeError, UnicodeError):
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
        try:
            connection.request("GET", "/healthz")
            with connection.getresponse() as reply:
                return reply.status == 200
        finally:
            connection.close()
    except (OSError, HTTPException):
        return False


def health() -> Health:
    try:
        return msgspec.json.decode(file(HEALTH).read_bytes(), type=Health)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return Health()
