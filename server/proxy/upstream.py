"""The connections to upstreams. A call costs aiohttp a fifth of the CPU that it costs httpx."""

import io
import urllib.request
from collections.abc import AsyncIterator
from functools import lru_cache

import aiohttp
from yarl import URL

from .asking import Ask, forwarded

CONNECT_SECONDS = 30  # nothing else is timed: the client decides how long to wait
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def session() -> aiohttp.ClientSession:
    """One that adds nothing of its own, keeps no cookie and leaves replies compressed."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        max_field_size=1 << 16,
    )


async def ask(http: aiohttp.ClientSession, base: str, asked: Ask) -> aiohttp.ClientResponse:
    url = base + asked.path + (f"?{asked.query}" if asked.query else "")
    return await http.request(
        asked.method,
        URL(url, encoded=True),
        headers=forwarded(asked.headers),
        data=io.BytesIO(asked.body) if asked.body else None,
        allow_redirects=False,  # the key goes to the configured host alone
        proxy=_network_proxy(base),
    )


async def chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        while chunk := await reply.content.readany():
            yield chunk
    except aiohttp.ClientError:
        # aiohttp tells of a broken connection before it hands over what had already arrived.
        yield reply.content._read_nowait(-1)  # pyright: ignore[reportPrivateUsage]
        raise


def is_at(base: str, port: int) -> bool:
    return (url := URL(base)).port == port and url.host in LOOPBACK


@lru_cache
def _network_proxy(base: str) -> str | None:
    """From HTTPS_PROXY and its kin. aiohttp's `trust_env` would also send ~/.netrc's passwords."""
    url = URL(base)
    if url.host in LOOPBACK or urllib.request.proxy_bypass(url.host or ""):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
