"""Who may ask the server anything. Loopback alone keeps out neither web pages nor other users."""

import hmac
import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..settings.config import load_config
from ..settings.daemon import MDNS_NAME
from ..settings.errors import TokenOpsError
from ..settings.hosts import is_loopback
from .bodies import whole_body
from .passes import PAGE

PROBES = ("/healthz", "/readyz", "/version")
MOST_BODY_BYTES = 1 << 20
WILDCARDS = ("0.0.0.0", "::")


def problem(status: int, error: str, hint: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": error, "hint": hint}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope, receive)
        path, headers = scope["path"], request.headers
        if path not in PROBES and (refusal := self._refusal(path, headers)):
            return await refusal(scope, receive, send)
        try:
            body = await whole_body(request, MOST_BODY_BYTES)
        except ClientDisconnect:
            return None
        if body is None:
            hint = "A body may be 1 MB at most."
            return await problem(413, "too_large", hint)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if refusal := foreign(headers):
            return refusal
        if f"{path}/".startswith(f"{PAGE}/"):
            return None  # its routes want the page's cookie instead, which no other route takes
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), self.token):
            hint = "Send `Authorization: Bearer` with dashboard_token from ~/.tokenops/daemon.url."
            return problem(401, "unauthorized", hint, {"WWW-Authenticate": "Bearer"})
        return None


def foreign(headers: Headers) -> Response | None:
    """The refusal of a request for another host, or from another site's page."""
    host, origin = headers.get("host", ""), headers.get("origin")
    if not _is_ours(_name_in(host)):
        return problem(403, "foreign_host", "To serve this name, add it to allowed_hosts.")
    if origin is None:
        elsewhere = headers.get("sec-fetch-site") == "cross-site"
    else:  # another port of this machine is another site, unless the config names the host
        site = origin.partition("://")[2]
        elsewhere = site.lower() != host.lower() and _name_in(site) not in _named_hosts()
    if elsewhere:
        return problem(403, "foreign_origin", "Other sites' pages may not call this server.")
    return None


def _name_in(authority: str) -> str | None:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == authority and "@" not in authority else None


def _is_ours(name: str | None) -> bool:
    if name is None:
        return False
    if is_loopback(name) or name == MDNS_NAME or name in _named_hosts():
        return True
    if (listening := _listen_host()) not in WILDCARDS:
        return name == listening
    with suppress(ValueError):
        ipaddress.ip_address(name)
        return True
    own = socket.gethostname().lower()
    return name in (own, f"{own}.local")


def _named_hosts() -> set[str]:
    try:
        config = load_config()
    except TokenOpsError:
        return set()  # a bad edit of the config lets no one in
    return {name.lower() for name in (*config.allowed_hosts, *config.tls.hostnames)}


def _listen_host() -> str | None:
    try:
        return load_config().listen.host
    except TokenOpsError:
        return None
