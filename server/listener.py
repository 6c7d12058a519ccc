"""The application on one address, for as long as the settings that chose the address hold."""

import asyncio
import ipaddress
import os
import socket
from collections.abc import AsyncGenerator, Generator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import NamedTuple

import msgspec
import uvicorn
from starlette.types import ASGIApp

from ..settings import daemon
from ..settings.config import Config, load_config
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from ..settings.sections.daemon import Address, Tls


class Place(NamedTuple):
    """The settings that take a new listener to change."""

    listen: Address
    tls: Tls

    @classmethod
    def of(cls, config: Config) -> "Place":
        return cls(config.listen, config.tls if config.tls.enabled else Tls())


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.up, self.down = asyncio.Event(), asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Generator[None]:
        yield  # they stop the daemon, which outlives any one listener

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, which would be most of an idle daemon's CPU."""
        await self.on_tick(0)
        self.up.set()
        await self.down.wait()


@asynccontextmanager
async def listening(
    app: ASGIApp, place: Place, identity: daemon.DaemonInfo
) -> AsyncGenerator[daemon.DaemonInfo]:
    """Serve, and say where in `daemon.url`. Leaving waits for the requests in hand."""
    async with AsyncExitStack() as stack:
        bound = stack.enter_context(await asyncio.to_thread(_bind, place.listen))
        info = _described(bound, place, identity)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, date_header=False, server_header=False
        )
        config.proxy_headers, config.ws = False, "none"
        if place.tls.enabled:
            from .certificate import pair

            names = [place.listen.host, bound.getsockname()[0]]
            config.ssl_certfile, config.ssl_keyfile = await asyncio.to_thread(
                pair, place.tls, names
            )
            info = msgspec.structs.replace(info, certificate=config.ssl_certfile)
        config.load()
        server = _Server(config)
        serving = asyncio.create_task(server.serve([bound]))
        serving.add_done_callback(lambda _: server.up.set())
        try:
            await server.up.wait()
            write_file(daemon.file(daemon.INFO), msgspec.json.encode(info))
            yield info
        finally:
            seconds = load_config().shutdown.timeout.timedelta.total_seconds()
            config.timeout_graceful_shutdown = round(seconds)
            server.down.set()
            await serving


def _bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise TokenOpsError(
            f"Cannot listen on {address}: {cause}. Choose another address with "
            "`tokenops config set listen HOST:PORT`."
        ) from None


def _described(bound: socket.socket, place: Place, info: daemon.DaemonInfo) -> daemon.DaemonInfo:
    host, port = bound.getsockname()[:2]
    local = public = host
    if (address := ipaddress.ip_address(host)).is_unspecified:
        local, public = "127.0.0.1" if address.version == 4 else "::1", socket.gethostname()

    def at(name: str) -> str:
        return f"[{name}]:{port}" if ":" in name else f"{name}:{port}"

    scheme = "https://" if place.tls.enabled else "http://"
    urls = {"url": scheme + at(public), "local_url": scheme + at(local)}
    return msgspec.structs.replace(info, **urls, addr=at(host), tls=place.tls.enabled)
