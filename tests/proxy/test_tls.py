"""Upstreams that speak TLS, reached directly and through a network's proxy."""

import select
import socket
import ssl
import sys
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import httpx
import pytest
import trustme

from proxy.vendors import KEY, Upstream, messages, stream
from serving import running_daemon
from tokenops.settings.edits import edit_config

AFAR = "127.0.0.2"  # on loopback, but not an address that is kept from a network's proxy


def certified(authority, host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(context)
    return context


@contextmanager
def tunnel_to(upstream):
    """Yields its address, and all that clients sent it."""
    heard = []

    class Tunnel(BaseRequestHandler):
        def handle(self):
            heard.append(self.request.recv(1 << 16))
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(upstream.server_address) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while data := (end := select.select(other, [], [])[0][0]).recv(1 << 16):
                    heard.append(data)
                    other[end].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", heard
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a second loopback address")
def test_the_key_goes_only_to_a_certified_upstream_and_no_proxy_between_sees_it(tmp_path):
    ours, body = trustme.CA(), messages().body(True)
    ours.cert_pem.write_to_path(trusted := tmp_path / "authority.pem")
    with (
        Upstream(tls=certified(ours, "127.0.0.1")) as near,
        Upstream(AFAR, certified(ours, AFAR)) as far,
        Upstream(tls=certified(trustme.CA(), "127.0.0.1")) as stranger,
        Upstream(tls=certified(ours, AFAR)) as misnamed,
        tunnel_to(far) as (address, heard),
    ):
        servers = {"near": near, "far": far, "stranger": stranger, "misnamed": misnamed}
        for name, server in servers.items():
            server.replies.append(stream(body))
            edit_config({("providers", name): server.url}, actor="cli")
        with running_daemon(SSL_CERT_FILE=str(trusted), HTTPS_PROXY=address) as (url, _):
            replies = [
                httpx.post(f"{url}/{name}/v1/messages", json={}, headers={"x-api-key": KEY})
                for name in servers
            ]
    assert [reply.content for reply in replies[:2]] == [body, body]
    assert [(r.status_code, "Certificate" in r.text) for r in replies[2:]] == [(502, True)] * 2
    keys = [[each.headers["x-api-key"] for each in server.asked] for server in servers.values()]
    assert keys == [[KEY], [KEY], [], []]
    connects = [each.split()[1].decode() for each in heard if each.startswith(b"CONNECT ")]
    assert connects == [f"{AFAR}:{far.server_port}"]
    assert KEY.encode() not in b"".join(heard)
