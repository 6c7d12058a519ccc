"""Where the daemon listens, what it logs, and how often it works."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from .. import paths
from ..values import Checked, Hours, Minutes, Span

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
