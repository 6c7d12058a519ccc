"""Announce the daemon by mDNS, on the interfaces that it listens on and no others."""

import ipaddress
import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from ..settings import daemon
from ..settings.errors import TokenOpsError
from ..settings.sections.daemon import Address, Mdns

KIND = "_tokenops._tcp.local."


def interfaces(settings: Mdns, info: daemon.DaemonInfo) -> list[str]:
    """The addresses to announce, each on its own interface. Empty while mDNS is off."""
    host = ipaddress.ip_address(Address(info.addr).host)
    enabled = not host.is_loopback if settings.enabled is None else settings.enabled
    if not enabled:
        return []
    if not host.is_unspecified:
        return [str(host)]
    import ifaddr

    texts = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    found = {ipaddress.ip_address(text if isinstance(text, str) else text[0]) for text in texts}
    return sorted(str(ip) for ip in found if ip.version == host.version and not ip.is_loopback)


@asynccontextmanager
async def announcing(
    addresses: list[str], settings: Mdns, info: daemon.DaemonInfo
) -> AsyncGenerator[None]:
    from zeroconf import Error, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    name = settings.instance_name or socket.gethostname().partition(".")[0]
    try:
        service = ServiceInfo(
            KIND,
            f"{name}.{KIND}",
            port=Address(info.addr).port,
            server=f"{daemon.MDNS_NAME}.",
            parsed_addresses=addresses,
            properties={"scheme": info.url.partition(":")[0]},
        )
        async with AsyncZeroconf(interfaces=addresses) as responder:
            await responder.async_register_service(service, allow_name_change=True)
            yield
    except (Error, OSError, RuntimeError) as error:
        raise TokenOpsError(
            f"Cannot announce the daemon by mDNS: {error!r}. To stop trying, run "
            "`tokenops config set mdns.enabled false`."
        ) from None
