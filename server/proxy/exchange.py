"""One request to an upstream: routed, relayed as it arrives, and recorded however it ends."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import aiohttp
from starlette.responses import JSONResponse, Response
from starlette.types import Send

from ...coach import router
from ...settings import clock
from ...settings.config import Config
from . import upstream
from .asking import Ask, end_to_end
from .callers import caller_of
from .meter import Meter
from .recorder import Recorder

# What says that a model cannot serve a request now, where the next may.
WORTH_A_FALLBACK = {400, 403, 404, 408, 413, 422, 429, *range(500, 600)}
# A route may wait for a lock or a disk. One thread, so that a proposal is raised once.
ROUTER = ThreadPoolExecutor(1, "router")
log = logging.getLogger("tokenops")


def failure(status: int, kind: str, message: str) -> Response:
    """In the shape from which the vendors' clients show a message."""
    error = {"type": kind, "code": status, "message": f"TokenOps: {message}"}
    return JSONResponse({"type": "error", "error": error}, status)


class Exchange:
    def __init__(
        self, provider: str, ask: Ask, config: Config, http: aiohttp.ClientSession, rows: Recorder
    ) -> None:
        self.provider, self.ask, self.config = provider, ask, config
        self.http, self.rows = http, rows
        self.caller = caller_of(dict(ask.headers))
        self.asked = self.model = ask.model() if ask.family else None
        self.decision_id: str | None = None
        self.meter: Meter | None = None
        self.waiting = False  # for an upstream, which may bill a request that is then dropped
        self.began = clock.stopwatch()

    async def run(self, send: Send) -> Response | None:
        """Our own answer, if the client is to have one in place of the upstream's."""
        route = await self._route()
        if route and route.refusal:
            return failure(403, "permission_error", route.refusal.removeprefix("TokenOps: "))
        self.decision_id = route and route.decision_id  # also of a route that was only recorded
        try:
            if route and route.model != self.asked:
                reply = await self._first_to_serve([route.model, *route.fallbacks])
            else:
                reply = await self._sent(self.ask)
            async with reply:
                await self._relay(reply, send)
        except aiohttp.ClientError as error:
            self.waiting, cause = False, type(error).__name__  # its text may hold a URL's key
            log.warning("The proxy's upstream %s gave no answer: %s", self.provider, cause)
            return failure(502, "api_error", f"the upstream {self.provider} failed ({cause}).")
        finally:
            self._record()
        return None

    async def _route(self) -> router.Route | None:
        if not self.asked:
            return None
        caller = self.caller
        ids = caller.workflow_id, caller.agent_id, caller.session_id, caller.execution_id
        request = router.Request(self.provider, self.asked, *ids, body=self.ask.document)
        if not router.has_a_say(request, self.config):
            return None
        return await asyncio.wrap_future(ROUTER.submit(router.route, request, self.config))

    async def _first_to_serve(self, models: list[str]) -> aiohttp.ClientResponse:
        while True:
            self.model = models.pop(0)
            same = self.model == self.asked
            reply = await self._sent(self.ask if same else self.ask.with_model(self.model))
            if not models or reply.status not in WORTH_A_FALLBACK:
                return reply
            reply.close()

    async def _sent(self, ask: Ask) -> aiohttp.ClientResponse:
        self.waiting = True
        reply = await upstream.ask(self.http, self.config.providers[self.provider], ask)
        self.waiting = False
        return reply

    async def _relay(self, reply: aiohttp.ClientResponse, send: Send) -> None:
        headers = end_to_end(reply.raw_headers, "latin-1")
        named = dict(headers)
        if self.config.storage.enabled:
            self.rows.readings(self.provider, self.caller, named)
            if self.ask.family and 200 <= reply.status < 300:
                self.meter = Meter(self.ask.family, named.get("content-encoding", ""))
        raw = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        await send({"type": "http.response.start", "status": reply.status, "headers": raw})
        with suppress(aiohttp.ClientError):  # left unended, the client's reply breaks off as well
            async for chunk in upstream.chunks(reply):
                try:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                finally:  # after, so that the client does not wait for it
                    if self.meter:
                        self.meter.feed(chunk)
            await send({"type": "http.response.body"})

    def _record(self) -> None:
        dropped = self.waiting and self.ask.family and self.config.storage.enabled
        if not (self.meter or dropped):
            return
        latency = round((clock.stopwatch() - self.began) * 1000)
        turns = self.meter.turns(self.model) if self.meter else []
        for turn in turns:
            self.rows.turn(self.provider, self.caller, turn | {"latency_ms": latency})
        partial = not (self.meter and self.meter.ended)
        if partial or not turns:
            detail = {"model": self.model, "latency_ms": latency, "partial": partial}
            self.rows.unknown(self.provider, self.caller, **detail)
        if turns and self.decision_id:
            decision_id, response_id = self.decision_id, turns[0]["response_id"]
            self.rows.later(lambda: router.served(decision_id, response_id))
