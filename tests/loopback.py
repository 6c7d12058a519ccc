"""A real HTTP server on this machine, whose replies a test writes byte by byte."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reserved_port():
    """For a server that must be told its port. A connection in TIME_WAIT keeps it from others."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()  # the side that closes first is the one that waits
    return address[1]


def reply(body=b"", status="200 OK", **headers):
    headers = {"Content_Length": len(body)} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"HTTP/1.1 {status}", "Connection: close", *lines, "", ""]).encode() + body


def dripping(data, at_once=0):
    """A reply that never pauses for long, and takes for ever."""
    yield data[:at_once]
    for byte in data[at_once:]:
        time.sleep(0.05)
        yield bytes([byte])


@contextmanager
def serving(*replies):
    """Yield a URL and the paths asked for. Replies go out in order, and the last one repeats."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = replies[min(len(asked), len(replies) - 1)]
            asked.append(self.path)
            with suppress(OSError):
                for piece in [answer] if isinstance(answer, bytes) else answer:
                    self.wfile.write(piece)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()
