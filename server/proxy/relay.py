"""The proxy: `/<provider>/…` goes to that provider, and every other path to the application."""

import asyncio
import re
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...settings.config import Config, load_config
from ...settings.sections.providers import OWN_ROUTES, PRESETS
from ..bodies import whole_body
from ..guard import foreign
from . import upstream
from .asking import Ask, end_to_end
from .exchange import Exchange, failure
from .families import family_of
from .recorder import Recorder
from .unpacking import unpacked

MOST_BODY_BYTES = 64 << 20
DOT_SEGMENT = re.compile(r"[/\\]\.\.?([/\\;]|$)")


class Proxy:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.http, self.rows = app, upstream.session(), Recorder()
        self.open: set[asyncio.Future[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = scope.get("raw_path", b"").decode()[1:].partition("/")[0]
        config = load_config() if name and name not in OWN_ROUTES else None
        if not config or not (name in config.providers or name in PRESETS):
            return await self.app(scope, receive, send)
        self.open.add(done := asyncio.Future[None]())
        try:
            own = _refusal(name, config, scope)
            if own is None:
                own = await self._pass(name, config, scope, receive, send)
            return await own(scope, receive, send) if own else None
        finally:
            self.open.remove(done)
            done.set_result(None)

    async def _pass(
        self, name: str, config: Config, scope: Scope, receive: Receive, send: Send
    ) -> Response | None:
        try:
            body = await whole_body(Request(scope, receive), MOST_BODY_BYTES)
        except ClientDisconnect:
            return None
        if body is None:
            return _too_large()
        ask = _ask(name, scope, body)
        if ask.family and (encoding := dict(ask.headers).get("content-encoding")):
            text = await asyncio.to_thread(unpacked, body, encoding, MOST_BODY_BYTES)
            if len(text or b"") > MOST_BODY_BYTES:
                return _too_large()
            ask = ask._replace(unpacked=text)
        try:
            async with asyncio.timeout(None) as patience:
                watcher = asyncio.create_task(_end_at_hang_up(receive, patience))
                try:
                    return await Exchange(name, ask, config, self.http, self.rows).run(send)
                finally:
                    watcher.cancel()
        except TimeoutError:
            return None

    async def close(self) -> None:
        """After the listener has closed. The requests that it cut off still have turns to add."""
        await asyncio.gather(*self.open)
        await self.rows.close()
        await self.http.close()


def _too_large() -> Response:
    return failure(413, "request_too_large", "a body may be 64 MB at most.")


def _refusal(name: str, config: Config, scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    if refusal := foreign(headers):
        return refusal
    if name not in config.providers:
        return failure(404, "not_found_error", f"run `tokenops provider set {name}` first.")
    if DOT_SEGMENT.search(unquote(scope["path"])):
        return failure(400, "invalid_request_error", "a path may not hold . or .. as a part.")
    if upstream.is_at(config.providers[name], scope["server"][1]):
        return failure(508, "api_error", f"providers.{name} is the proxy's own address.")
    if headers.get("upgrade", "").lower() == "websocket":
        return failure(426, "invalid_request_error", "the proxy carries no WebSocket. Use HTTP.")
    return None


def _ask(name: str, scope: Scope, body: bytes) -> Ask:
    """The path is empty or starts with a slash, so it cannot lengthen the upstream's host."""
    path, method = scope["raw_path"].decode()[len(name) + 1 :], scope["method"]
    query, headers = scope["query_string"].decode(errors="replace"), scope["headers"]
    family = family_of(path) if method == "POST" else None
    return Ask(method, path, query, end_to_end(headers, "utf-8"), body, family)


async def _end_at_hang_up(receive: Receive, patience: asyncio.Timeout) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    patience.reschedule(0)
