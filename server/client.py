"""A client of the running daemon."""

from typing import Any

import httpx

from ..settings import daemon
from ..settings.errors import TokenOpsError


class NotRunning(TokenOpsError):
    """No daemon runs, or it refused the connection."""


class TooSlow(TokenOpsError):
    """It runs, but did not answer in time."""


def get(path: str, *, seconds: float = 10, **query: Any) -> Any:
    """The JSON of a route, such as `/api/glance`."""
    return _ask("GET", path, seconds, params=query)


def post(path: str, body: dict[str, Any], *, seconds: float = 30) -> Any:
    return _ask("POST", path, seconds, json=body)


def page_link() -> str:
    """A link to the page, which works once."""
    path = post("/api/dashboard/link", {})["path"]
    return _daemon().local_url + path


def _daemon() -> daemon.DaemonInfo:
    """Looked up each time, since it may have moved."""
    if not (info := daemon.running()):
        raise NotRunning("The daemon is not running. Run `tokenops daemon install`.")
    return info


def _ask(method: str, path: str, seconds: float, **content: Any) -> Any:
    info = _daemon()
    try:
        reply = httpx.request(
            method,
            info.local_url + path,
            headers={"Authorization": f"Bearer {info.dashboard_token}"},
            timeout=seconds,
            verify=daemon.trust(info),
            trust_env=False,  # a proxy must not see the token
            **content,
        )
    except httpx.TimeoutException:
        raise TooSlow(f"The daemon did not answer within {seconds:g} s.") from None
    except (httpx.TransportError, OSError) as error:
        raise NotRunning(f"Cannot reach the daemon: {error}. Run `tokenops status`.") from None
    if not reply.is_success:
        raise TokenOpsError(f"The daemon answered {reply.status_code}: {reply.text[:300]}")
    return reply.json() if reply.content else None
