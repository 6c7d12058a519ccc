"""Telling what a server at the user's own address is, before it is sent a key."""

import ipaddress

import httpx

from .definition import Request, Source
from .exchange import Call
from .expressions import is_true
from .functions import parse
from .outcome import Credential, Failure, gateway_root

HEALTH_SECONDS = 5.0


async def root_of(source: Source, credential: Credential, client: httpx.AsyncClient) -> str | None:
    """A gateway's address without its API path, once it is known to be this source's."""
    if not (gateway := source.gateway):
        return None
    url = httpx.URL(credential.base_url or "".join(f"https://{h}" for h in gateway.hosts[:1]))
    if url.scheme not in ("http", "https") or not url.host:
        raise Failure("unrecognised", "the gateway's address is missing, or is not HTTP")
    host = url.netloc.decode()
    if url.scheme == "http" and not _is_near(url.host):
        raise Failure("unrecognised", f"{host} is plain HTTP and not on a private network")
    root = gateway_root(str(url))
    if credential.named or url.host in gateway.hosts:
        return root
    if gateway.health:
        asking = Call(source, Request(name="health"), Credential(), client, {})
        answer = await asking.get(root + gateway.health, HEALTH_SECONDS)
        seen = {"reply": parse(answer.text), "text": answer.text}
        if answer.status == 200 and is_true(gateway.match, seen):
            return root
        if answer.status >= 500:
            raise Failure("unavailable", f"{answer.where} answered {answer.status}")
    raise Failure("unrecognised", f"{host} does not answer as {source.label} does")


def _is_near(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return host == "localhost" or host.endswith((".local", ".localhost"))
