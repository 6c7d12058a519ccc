"""Talk to a team server. A token goes to the address that issued it, and nowhere else."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec

from ...reports.words import printable
from ...settings.errors import TokenOpsError, UsageError
from ...settings.hosts import is_loopback
from ...settings.secrets import MASK
from ...settings.team_wire import API

T = TypeVar("T")
SECONDS = 30
MOST_BYTES = 16 << 20
MOST_CHARS = 600  # of an error
PRIVATE_AUTHORITY = " If your organisation has its own authority, name its file in SSL_CERT_FILE."


class Problem(msgspec.Struct):
    error: str = ""
    hint: str | None = None
    code: str | None = None


class Declined(TokenOpsError):
    """The server answered, and said no."""

    def __init__(self, message: str, status: int, code: str | None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def address(text: str) -> str:
    try:
        url = urlsplit(text.strip())
        host, _ = url.hostname, url.port
    except ValueError:
        url = host = None
    if not url or not host or url.scheme not in ("http", "https") or set("@?#") & set(text):
        raise UsageError(
            "Give the server as https://HOST, with no password or query, as its admin names it."
        )
    if url.scheme == "http" and not is_loopback(host):
        raise UsageError(f"Plain HTTP to {host} would show your token to the network. Use https.")
    return url.geturl().rstrip("/")


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    token: str | None = field(default=None, repr=False)

    def ask(self, request: str, body: Any = None, kind: type[T] = object) -> T:
        """`request` is a method and a route, as in `GET me`. Bytes are sent as they are."""
        method, _, route = request.partition(" ")
        status, content = self._exchange(method, route, body)
        if 300 <= status < 400:
            raise TokenOpsError(
                f"{self.url} redirects, which is not followed. Use its own address."
            )
        if status >= 400:
            problem = Problem()
            with suppress(msgspec.DecodeError, UnicodeError):
                problem = msgspec.json.decode(content, type=Problem)
            said = f"{problem.error or f'{self.url} answered {status}.'} {problem.hint or ''}"
            raise Declined(self._safe(said), status, problem.code)
        try:
            return msgspec.json.decode(content or b"null", type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise TokenOpsError(
                f"{self.url} does not answer as a TokenOps team server does. Check the address."
            ) from None

    def _exchange(self, method: str, route: str, body: Any) -> tuple[int, bytes]:
        url = f"{address(self.url)}{API}/{route}"  # checked each time: the file can be edited
        content = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            # A proxy from the environment would be shown a plain request, token and all.
            with (
                httpx.Client(timeout=SECONDS, trust_env=url.startswith("https:")) as client,
                client.stream(method, url, content=content, headers=headers) as response,
            ):
                reply = bytearray()
                for chunk in response.iter_raw():
                    reply += chunk
                    if len(reply) > MOST_BYTES:
                        raise ValueError("its reply is too long")
                return response.status_code, bytes(reply)
        # ImportError is how httpx refuses a SOCKS proxy.
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            fix = PRIVATE_AUTHORITY if "certificate" in cause.lower() else ""
            raise TokenOpsError(self._safe(f"Could not reach {self.url}: {cause}.{fix}")) from None

    def _safe(self, text: str) -> str:
        bare = text.replace(self.token, MASK) if self.token else text
        return printable(bare)[:MOST_CHARS].strip()
