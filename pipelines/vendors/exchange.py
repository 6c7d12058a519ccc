"""One HTTP exchange: built from a definition, bounded in time and size, and never redirected."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from ...settings import clock
from ..download import Body, TooLarge
from .definition import Request, Source
from .expressions import Values, fill, fill_json
from .functions import as_text, num
from .outcome import Credential, Failure

MOST_BYTES = 8 << 20
SECONDS = 20.0
# Sites that take a browser's cookies turn other clients away.
BROWSER = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)
# What the user or the definition gave, which may therefore hold a scheme and a host.
TRUSTED = re.compile(r"\$\{(root|region\.\w+)\}")


@dataclass(frozen=True, slots=True)
class Answer:
    where: str  # a host and path, a program or a file
    body: bytes = field(default=b"", repr=False)
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # names in lower case

    @classmethod
    def of(cls, where: str, value: Any) -> "Answer":
        """What a step has decoded, for the expressions to see as `reply`."""
        return cls(where, json.dumps(value).encode())

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    @property
    def retry_after(self) -> float | None:
        given = self.headers.get("retry-after", "")
        try:
            wait = num(given)
            if wait is None:
                wait = (parsedate_to_datetime(given) - clock.now()).total_seconds()
        except (ValueError, TypeError):
            return None
        return max(0.0, wait)


@dataclass(frozen=True, slots=True)
class Call:
    """A request about to be made. A step is `async def step(call: Call) -> Answer`."""

    source: Source
    request: Request
    credential: Credential
    client: httpx.AsyncClient
    values: Values = field(repr=False)
    url: str = ""  # the template now being tried

    def build(self, content: bytes | None = None) -> httpx.Request:
        """The request as it is defined, with another body if one is given."""
        request, values = self.request, self.values
        kind, body = self._body()
        body = body if content is None else content
        headers = httpx.Headers(self._plain_headers() | kind)
        templates = self.source.headers | self._auth() | request.headers
        for name, template in templates.items():
            if value := fill(template, values):
                headers[name] = value
            else:
                headers.pop(name, None)
        query = tuple(
            (name, value)
            for name, given in request.query.items()
            for template in ([given] if isinstance(given, str) else given)
            if (value := fill(template, values)) is not None
        )
        url = self._address()
        method = request.method or ("GET" if body is None else "POST")
        return httpx.Request(
            method, url.copy_merge_params(query) if query else url, headers=headers, content=body
        )

    async def send(self, request: httpx.Request, seconds: float | None = None) -> Answer:
        """httpx times each read alone, so the deadline for the whole exchange is ours."""
        where = request.url.netloc.decode() + request.url.path
        seconds = seconds or SECONDS
        request.extensions["timeout"] = httpx.Timeout(None).as_dict()
        try:
            async with asyncio.timeout(seconds):
                response = await self.client.send(request, stream=True, follow_redirects=False)
                try:
                    body = await _unpacked(response, where)
                finally:
                    await response.aclose()
        except TimeoutError:
            raise Failure("unavailable", f"{where} gave no whole reply in {seconds:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:  # its text may quote a header
            raise Failure("unavailable", f"{where} failed: {type(error).__name__}") from None
        return Answer(where, body, response.status_code, dict(response.headers))

    async def get(self, url: str | httpx.URL, seconds: float | None = None) -> Answer:
        """A GET that carries no credential."""
        return await self.send(httpx.Request("GET", url, headers=self._plain_headers()), seconds)

    def _plain_headers(self) -> dict[str, str]:
        return {
            "Accept": "text/html,*/*" if self.request.text else "application/json",
            "Accept-Encoding": "gzip",
            "User-Agent": BROWSER if self.source.session else "tokenops",
        }

    def _auth(self) -> dict[str, str]:
        if self.request.anonymous:
            return {}
        usual = (
            {"Cookie": "${cookie}"}
            if self.source.session
            else {"Authorization": "Bearer ${secret}"}
        )
        auth = usual if self.source.auth is None else self.source.auth
        # A replayed header is text, and must not be read as a template.
        return {k: v for k, v in self.credential.headers.items() if "${" not in v} | auth

    def _body(self) -> tuple[dict[str, str], bytes | None]:
        request, values = self.request, self.values
        if request.json is not None:
            body = as_text(fill_json(request.json, values))
            return {"Content-Type": "application/json"}, body.encode()
        if request.form is not None:
            fields = fill_json(request.form, values).items()
            body = urlencode({name: as_text(value) for name, value in fields if value is not None})
            return {"Content-Type": "application/x-www-form-urlencoded"}, body.encode()
        return {}, None if request.body is None else (fill(request.body, values) or "").encode()

    def _address(self) -> httpx.URL:
        template = TRUSTED.sub(lambda slot: fill(slot[0], self.values) or "", self.url)
        if (text := fill(template, self.values, _escaped)) is None:
            raise Failure("unreadable", f"a part of the address for {self.request.name} is unknown")
        url, under = httpx.URL(text), self.request.under
        fixed = "${" not in re.split("[/?]", template.partition("://")[2])[0]
        inside = under and re.fullmatch(rf"([a-z0-9-]+\.)*{re.escape(under)}", url.netloc.decode())
        if not (fixed or inside):
            raise Failure("unreadable", f"the host for {self.request.name} is not the vendor's")
        return url


def _escaped(value: str) -> str:
    """One segment of a path, which cannot climb out of it."""
    return quote(value, safe="") if value.strip(".") else value.replace(".", "%2E")


async def _unpacked(response: httpx.Response, where: str) -> bytes:
    body = Body(response, MOST_BYTES)
    try:
        async for chunk in response.aiter_raw():
            body.add(chunk)
        return body.whole()
    except TooLarge:
        raise too_large(where, "sent") from None
    except ValueError:
        raise Failure("unreadable", f"{where} sent a damaged reply") from None


def too_large(where: str, verb: str) -> Failure:
    return Failure("too_large", f"{where} {verb} over {MOST_BYTES >> 20} MB")
