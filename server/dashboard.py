"""A server for the page when no daemon runs, which lasts as long as the page is open."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable

import uvicorn
from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from . import page
from .answers import Answers
from .app import create_app
from .passes import LINK_SECONDS, PAGE

RELOAD_SECONDS = 5  # a page that is back within this was only reloaded
TICK_SECONDS = 0.25


async def serve_while_open(show: Callable[[str], object], *, demo: bool) -> None:
    """`show` is given the link. Nobody knows this server's token, so only the page can be had."""
    holders, visited = 0, False

    async def hold(request: Request) -> Response:
        async def held() -> AsyncIterator[str]:
            nonlocal holders, visited
            holders, visited = holders + 1, True
            try:
                yield "retry: 1000\n\n"
                while not server.should_exit:
                    await asyncio.sleep(TICK_SECONDS)
            finally:
                holders -= 1

        if not page.admitted(request):
            return page.locked()
        return StreamingResponse(held(), headers=page.HEADERS, media_type="text/event-stream")

    async def until_closed() -> None:
        alone = 0.0
        while alone < (RELOAD_SECONDS if visited else LINK_SECONDS):
            await asyncio.sleep(TICK_SECONDS)
            alone = 0 if holders else alone + TICK_SECONDS
        server.should_exit = True

    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with Answers() as answers:
            app = create_app(answers, token=secrets.token_hex(32), ready=lambda: True)
            app.state.held, app.state.demo = True, demo
            app.add_route(f"{PAGE}/hold", hold)
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
            show(f"http://127.0.0.1:{listener.getsockname()[1]}{app.state.passes.link()}")
            closing = asyncio.create_task(until_closed())
            await server.serve([listener])
            closing.cancel()
