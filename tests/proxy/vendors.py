"""A mock upstream, replies in each vendor's format, and the proxy in a thread of the test."""

import asyncio
import json
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import uvicorn
from starlette.responses import PlainTextResponse

from tokenops.server.proxy.relay import Proxy
from tokenops.settings import paths

KEY, PROMPT, SAID = "sk-not-a-real-key-4711", "What is in the ledger?", "Crêpes, mostly."
COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
COUNTS += ("reasoning_tokens",)
PAUSE = object()  # in a reply: wait for `upstream.resume`, or for the proxy to hang up


class Sample(NamedTuple):
    path: str
    whole: dict
    events: list
    model: str
    counts: tuple  # as COUNTS, worked out from the vendor's definitions

    def body(self, streamed):
        if not streamed:
            return json.dumps(self.whole, indent=1).encode()
        return b"".join(map(event, self.events))


def event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n".encode()
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def messages(id="msg_1", **more):
    usage = {"input_tokens": 11, "cache_read_input_tokens": 700, "output_tokens": 50}
    usage |= {"cache_creation_input_tokens": 30} | more
    text = {"type": "text", "text": SAID}
    whole = {"id": id, "type": "message", "role": "assistant", "model": "claude-opus-5-5"}
    opening = whole | {"content": [], "usage": usage | {"output_tokens": 1}}
    closing = {"input_tokens": 0, "output_tokens": 50}
    events = [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": text | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": text | {"type": "text_delta"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": closing},
        {"type": "message_stop"},
    ]
    whole |= {"content": [text], "stop_reason": "end_turn", "usage": usage}
    return Sample("/v1/messages", whole, events, whole["model"], (11, 700, 30, 50, 0))


def chat(id="chatcmpl-1", **more):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    usage |= {"prompt_tokens_details": {"cached_tokens": 64}}
    usage |= {"completion_tokens_details": {"reasoning_tokens": 8}} | more
    head, said = {"id": id, "model": "gpt-5.5", "usage": None}, {"content": SAID}
    events = [
        head | {"choices": [{"index": 0, "delta": said, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        head | {"choices": [], "usage": usage},
        "[DONE]",
    ]
    whole = head | {"choices": [{"message": said, "finish_reason": "stop"}], "usage": usage}
    return Sample("/v1/chat/completions", whole, events, "gpt-5.5", (36, 64, 0, 20, 8))


def responses(id="resp_1"):
    usage = {"input_tokens": 100, "output_tokens": 10}
    usage |= {"input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 30}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 5}}
    head = {"id": id, "model": "gpt-5.5", "output": [], "usage": None}
    said = {"type": "message", "content": [{"type": "output_text", "text": SAID}]}
    whole = head | {"output": [said], "usage": usage}
    events = [
        {"type": "response.created", "response": head},
        {"type": "response.output_text.delta", "delta": SAID},
        {"type": "response.completed", "response": whole},
    ]
    return Sample("/v1/responses", whole, events, "gpt-5.5", (30, 40, 30, 10, 5))


def gemini(id="g1"):
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 60}
    final = {"candidatesTokenCount": 10, "thoughtsTokenCount": 20, "toolUsePromptTokenCount": 7}
    head = {"responseId": id, "modelVersion": "gemini-2.5-pro", "usageMetadata": usage}
    said, stop = {"content": {"role": "model", "parts": [{"text": SAID}]}}, {"finishReason": "STOP"}
    last = head | {"usageMetadata": usage | final}
    events = [head | {"candidates": [said]}, last | {"candidates": [stop]}]
    path, whole = "/v1beta/models/gemini-2.5-pro:generateContent", {"candidates": [said | stop]}
    return Sample(path, last | whole, events, "gemini-2.5-pro", (47, 60, 0, 30, 20))


def cohere(id="c1"):
    billed = {"billed_units": {"input_tokens": 5, "output_tokens": 26.0}}
    end = {"finish_reason": "COMPLETE", "usage": billed | {"tokens": {"input_tokens": 71}}}
    events = [{"type": "message-start", "id": id}, {"type": "message-end", "delta": end}]
    return Sample("/v2/chat", {"id": id} | end, events, "asked-for", (5, 0, 0, 26, 0))


def head(status=200, **headers):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status} X\r\nconnection: close\r\n{''.join(lines)}\r\n".encode()


def whole(body, status=200, **headers):
    headers = {"content_type": "application/json", "content_length": len(body)} | headers
    return [head(status, **headers) + body]


def stream(*parts, ended=True):
    framed = [p if p is PAUSE else b"%x\r\n%s\r\n" % (len(p), p) for p in parts + (b"",) * ended]
    return [head(content_type="text/event-stream", transfer_encoding="chunked"), *framed]


class Upstream(ThreadingHTTPServer):
    """It sends each list in `replies` once, piece by piece, and then closes the connection."""

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.replies, self.asked = [], []
        self.paused, self.resume, self.hung_up = (threading.Event() for _ in range(3))
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_bind(self):  # the base class would look up the host's name
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def __exit__(self, *error):
        self.resume.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.target = self.requestline.split()[1]
        self.server.asked.append(self)
        with suppress(OSError):
            for piece in self.server.replies.pop(0):
                self.wait() if piece is PAUSE else self.wfile.write(piece)

    do_GET = do_POST

    def wait(self):
        self.server.paused.set()
        self.connection.settimeout(0.01)
        while not self.server.resume.is_set():
            with suppress(TimeoutError):
                if not self.connection.recv(1):
                    return self.server.hung_up.set()
        return None


@contextmanager
def proxy():
    """Yields its URL. Once it is left, all that it recorded is in the spool."""

    async def serve():
        app = Proxy(PlainTextResponse("the application", 418))
        options = {"lifespan": "off", "log_config": None, "ws": "none"}
        config = uvicorn.Config(app, date_header=False, server_header=False, **options)
        server = uvicorn.Server(config)
        server.main_loop = lambda: asyncio.to_thread(stop.wait)
        await server.serve([bound])
        await app.close()

    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as bound:
        (thread := threading.Thread(target=lambda: asyncio.run(serve()))).start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}"
        finally:
            stop.set()
            thread.join()


def spooled(table):
    files = (paths.data_dir() / "spool").glob("*.jsonl")
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines() if line]
    return [row for row in rows if row["type"] == table]


def counts(turn):
    return tuple(turn[name] for name in COUNTS)
