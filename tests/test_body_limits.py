"""A real server refuses a body past its limit at once, and holds no more than the limit."""

import select
import socket
import sys
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import brotli
import psutil
import pytest
import zstandard
from team.plane import plane

from loopback import reply, serving
from serving import running_daemon
from tokenops.settings import daemon

KB, MB = 1 << 10, 1 << 20
SLACK_BYTES, CPU_SECONDS = 12 * MB, 2  # for sockets' buffers and a decoder's window
FLOOD = [b" " * MB] * 256

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads peak memory in /proc")


class Route(NamedTuple):
    url: str
    pid: int
    limit: int
    token: str = ""

    def status(self, pieces, **headers):
        """Sends until there is an answer. With no length given, the pieces go as chunks."""
        url = urlsplit(self.url)
        headers |= {"Host": url.netloc, "Authorization": f"Bearer {self.token}"}
        headers |= {"Content_Type": "application/json"}
        if "Content_Length" not in headers:
            headers["Transfer_Encoding"] = "chunked"
            pieces = (b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])
        lines = (f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        with socket.create_connection((url.hostname, url.port), timeout=60) as line:
            line.sendall(f"POST {url.path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode())
            for piece in pieces:
                if select.select([line], [], [], 0)[0]:
                    break
                line.sendall(piece)
            return int(line.recv(KB).split()[1])

    def check(self, status, pieces, **headers):
        self.status([b"{}"])  # so that what a first request loads is not counted
        process = psutil.Process(self.pid)
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # the peak starts again from now
        peak, cpu = self.peak_bytes(), sum(process.cpu_times()[:2])

        assert self.status(pieces, **headers) == status, headers
        assert self.peak_bytes() - peak <= self.limit + SLACK_BYTES, headers
        assert sum(process.cpu_times()[:2]) - cpu < CPU_SECONDS, headers

    def peak_bytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * KB

    def check_plain_bodies(self):
        self.check(413, [], Content_Length=self.limit + 1)  # before a byte of it is sent
        self.check(413, FLOOD, Content_Length=len(FLOOD) * MB)
        self.check(413, FLOOD)
        self.check(413, [b" " * (self.limit // 64)] * 64 + [b" "])


def bomb(encoding):
    """Twice the proxy's limit, in far less than any limit."""
    if encoding == "br":
        packer = brotli.Compressor(quality=2)
        return b"".join(map(packer.process, FLOOD[:128])) + packer.finish()
    if encoding == "zstd":
        packer = zstandard.ZstdCompressor().compressobj()
    else:
        packer = zlib.compressobj(wbits={"gzip": 31, "deflate": 15}[encoding])
    return b"".join(map(packer.compress, FLOOD[:128])) + packer.flush()


def test_the_daemon_refuses_a_large_body_quickly_and_in_little_memory():
    with (
        serving(reply()) as (upstream, _),
        running_daemon(TOKENOPS_PROVIDER_MOCK_URL=upstream) as (url, token),
    ):
        api = Route(f"{url}/api/budgets", daemon.running().pid, MB, token)
        proxy = Route(f"{url}/mock/v1/messages", api.pid, 64 * MB)
        api.check_plain_bodies()
        api.check(400, [bomb("gzip")], Content_Encoding="gzip")  # it unpacks nothing
        proxy.check_plain_bodies()
        for encoding in ("gzip", "deflate", "br", "zstd"):
            packed = bomb(encoding)
            proxy.check(413, [packed], Content_Encoding=encoding)
            proxy.check(413, [packed], Content_Encoding=encoding, Content_Length=len(packed))


def test_the_team_server_refuses_a_large_body_quickly_and_in_little_memory(tmp_path):
    with plane(tmp_path) as server:
        upload = Route(f"{server.url}/api/v1/ingest", server.pid, MB)
        other = Route(f"{server.url}/api/v1/enroll", server.pid, 64 * KB)
        upload.check_plain_bodies()
        other.check_plain_bodies()
        other.check(400, [bomb("zstd")], Content_Encoding="zstd")  # it unpacks nothing
