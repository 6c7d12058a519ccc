"""A GET that is bounded in time and in size."""

import threading
import zlib
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from ..settings.errors import TokenOpsError

if TYPE_CHECKING:
    import httpx

MOST_REDIRECTS = 5


def download(url: str, most_bytes: int, seconds: float) -> bytes:
    """The body, unpacked. `seconds` covers the whole exchange, however slowly bytes arrive."""
    import httpx

    outcome: SimpleQueue[bytes | Exception] = SimpleQueue()

    def fetch(client: httpx.Client) -> None:
        try:
            outcome.put(_follow(client, url, most_bytes))
        except Exception as error:  # raised again in the caller's thread
            outcome.put(error)

    try:
        # httpx times each read alone, and a name look-up not at all. Hence the thread.
        with httpx.Client(timeout=seconds, headers={"Accept-Encoding": "gzip"}) as client:
            threading.Thread(target=fetch, args=(client,), daemon=True).start()
            if isinstance(body := outcome.get(timeout=seconds), Exception):
                raise body
            return body
    except (Empty, httpx.TimeoutException):
        cause = f"no whole reply in {seconds:g} s"
    # ImportError is how httpx refuses a SOCKS proxy.
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        cause = str(error).rstrip(".") or type(error).__name__
    raise TokenOpsError(f"Could not download {_without_secrets(url)}: {cause}.")


def _follow(client: "httpx.Client", url: str, most_bytes: int) -> bytes:
    """Left to follow a redirect, httpx would read its body with no limit."""
    request = client.build_request("GET", url)
    for _ in range(MOST_REDIRECTS + 1):
        response = client.send(request, stream=True)
        try:
            if response.next_request is None:
                return _body(response, most_bytes)
        finally:
            response.close()
        if (request.url.scheme, response.next_request.url.scheme) == ("https", "http"):
            raise ValueError("it redirects from HTTPS to HTTP")
        request = response.next_request
    raise ValueError(f"over {MOST_REDIRECTS} redirects")


def _body(response: "httpx.Response", most_bytes: int) -> bytes:
    """Unpacked here, since httpx unpacks a chunk whole, whatever it grows to."""
    if response.status_code != 200:
        raise ValueError(f"the server answered {response.status_code} {response.reason_phrase}")
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise ValueError(f"the reply is packed as {encoding}")
    gzip, body = zlib.decompressobj(wbits=31) if encoding == "gzip" else None, bytearray()
    for chunk in response.iter_raw():
        try:
            body += gzip.decompress(chunk, most_bytes + 1 - len(body)) if gzip else chunk
        except zlib.error:
            raise ValueError("the reply is damaged") from None
        if max(len(body), response.num_bytes_downloaded) > most_bytes:
            raise ValueError(f"the reply is over {most_bytes:,} bytes")
    if gzip and not gzip.eof:
        raise ValueError("the reply is cut short")
    return bytes(body)


def _without_secrets(url: str) -> str:
    scheme, mark, rest = url.partition("?")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return scheme + mark + host.rpartition("@")[2] + slash + path
