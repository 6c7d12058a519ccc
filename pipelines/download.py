"""A GET that is bounded in time and in size."""

import threading
import zlib
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from ..settings.errors import TokenOpsError

if TYPE_CHECKING:
    import httpx

MOST_REDIRECTS = 5


class TooLarge(ValueError):
    pass


class Body:
    """A reply, unpacked as it arrives: httpx unpacks a chunk whole, whatever it grows to."""

    def __init__(self, response: "httpx.Response", most_bytes: int) -> None:
        packed = response.headers.get("Content-Encoding", "").lower() == "gzip"
        self.gzip = zlib.decompressobj(wbits=31) if packed else None
        self.most_bytes, self.received, self.plain = most_bytes, 0, bytearray()

    def add(self, chunk: bytes) -> None:
        self.received += len(chunk)
        room = self.most_bytes + 1 - len(self.plain)
        try:
            self.plain += self.gzip.decompress(chunk, room) if self.gzip else chunk
        except zlib.error:
            raise ValueError("the reply is damaged") from None
        if max(len(self.plain), self.received) > self.most_bytes:
            raise TooLarge(f"the reply is over {self.most_bytes:,} bytes")

    def whole(self) -> bytes:
        if self.gzip and self.received and not self.gzip.eof:
            raise ValueError("the reply is cut short")
        return bytes(self.plain)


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
    if response.status_code != 200:
        raise ValueError(f"the server answered {response.status_code} {response.reason_phrase}")
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise ValueError(f"the reply is packed as {encoding}")
    body = Body(response, most_bytes)
    for chunk in response.iter_raw():
        body.add(chunk)
    return body.whole()


def _without_secrets(url: str) -> str:
    scheme, mark, rest = url.partition("?")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return scheme + mark + host.rpartition("@")[2] + slash + path
