"""A scripted OpenAI Responses endpoint (SSE) for driving the real Codex CLI.

Usage: python3 mock_api.py SCRIPT.json LOG_DIR [PORT]      (default port 8399)

SCRIPT.json maps a phrase to a list of steps. A request takes the next unused
step of the phrase found in its newest matching message; with none left, the
answer is "Done.". A step is one of:

    {"say": "text"}
    {"call": "exec", "input": "..."}                  a freeform tool call
    {"call": "exec_command", "arguments": {...}}      a function call
    {"status": 429, "error": {...}}                   an HTTP error
    {"drop": true}                                    a stream cut short

Optional step keys: "namespace" (of the tool), "headers", "input_tokens" and
"delay" (seconds). Compaction requests get a fixed summary and use no step.
Every answer has its own usage numbers and is recorded in LOG_DIR/served.jsonl;
LOG_DIR/request-NNN.json shows what the model was sent.
"""

from __future__ import annotations

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def usage(n: int, step: Json) -> Json:
    """Usage of request n. Input includes both cache figures, output includes reasoning."""
    total_in, total_out = step.get("input_tokens", 10_000 + 1_013 * n), 200 + 17 * n
    return {
        "input_tokens": total_in,
        "input_tokens_details": {
            "cached_tokens": 6_000 + 701 * n,
            "cache_write_tokens": 300 + 11 * n,
        },
        "output_tokens": total_out,
        "output_tokens_details": {"reasoning_tokens": 50 + 3 * n},
        "total_tokens": total_in + total_out,
    }


def rate_limit_headers(n: int) -> dict[str, str]:
    """A five-hour and a weekly window that fill up a little with each request."""
    hour = int(time.time()) // 3600 * 3600
    windows = {"primary": (10 + 1.5 * n, 300, 3), "secondary": (40 + 0.25 * n, 10_080, 96)}
    headers = {}
    for name, (percent, minutes, hours_left) in windows.items():
        headers[f"x-codex-{name}-used-percent"] = str(min(percent, 99))
        headers[f"x-codex-{name}-window-minutes"] = str(minutes)
        headers[f"x-codex-{name}-reset-at"] = str(hour + hours_left * 3600)
    return headers


def output_item(n: int, step: Json) -> Json:
    """The message or tool call that a step stands for."""
    if "call" not in step:
        content = [{"type": "output_text", "text": step.get("say", "Done.")}]
        return {"type": "message", "id": f"msg_{n:04}", "role": "assistant", "content": content}
    item = {"name": step["call"], "call_id": f"call_{n:04}", "status": "completed"}
    if "namespace" in step:
        item["namespace"] = step["namespace"]
    if "input" in step:
        return {"type": "custom_tool_call", "id": f"ctc_{n:04}", "input": step["input"], **item}
    return {
        "type": "function_call",
        "id": f"fc_{n:04}",
        "arguments": json.dumps(step["arguments"]),
        **item,
    }


class Mock(ThreadingHTTPServer):
    """Holds the script and the log. Numbering continues from an existing log."""

    def __init__(self, script: dict[str, list[Json]], log_dir: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.log_dir, self.lock = script, log_dir, threading.Lock()
        log_dir.mkdir(parents=True, exist_ok=True)

    def next_step(self, request: Json) -> Json:
        metadata = json.loads(request.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
        if metadata.get("request_kind") == "compaction":
            return {"say": "Summary of the work so far."}
        for item in reversed(request.get("input", [])):
            if item.get("role") != "user" and item.get("type") != "agent_message":
                continue
            for phrase, steps in self.script.items():
                if phrase in json.dumps(item):
                    return steps.pop(0) if steps else {}
        return {}

    def take(self, path: str, headers: dict[str, str], request: Json) -> tuple[int, Json]:
        """Number a request, choose its step and log both."""
        with self.lock:
            n, step = len(list(self.log_dir.glob("request-*.json"))) + 1, self.next_step(request)
            seen = {"path": path, "headers": headers, "body": request}
            (self.log_dir / f"request-{n:03}.json").write_text(json.dumps(seen, indent=1))
            billed = "status" not in step and "drop" not in step
            record = {
                "response_id": f"resp_{n:04}",
                "model": request.get("model"),
                "step": step,
                "usage": usage(n, step) if billed else None,
            }
            with (self.log_dir / "served.jsonl").open("a") as log:
                log.write(json.dumps(record) + "\n")
            return n, step


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_GET(self) -> None:
        self.reply(404, "application/json", "{}", {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        n, step = self.server.take(self.path, dict(self.headers), request)
        time.sleep(step.get("delay", 0))
        headers = rate_limit_headers(n) | step.get("headers", {})
        if "status" in step:
            self.reply(
                step["status"], "application/json", json.dumps({"error": step["error"]}), headers
            )
            return
        response = {"id": f"resp_{n:04}", "model": request.get("model")}
        summary = [{"type": "summary_text", "text": "Choosing the next step."}]
        reasoning = {
            "type": "reasoning",
            "id": f"rs_{n:04}",
            "summary": summary,
            "encrypted_content": "b3BhcXVl",
        }
        events: list[Json] = [{"type": "response.created", "response": response}]
        if "drop" not in step:
            for item in (reasoning, output_item(n, step)):
                events.append({"type": "response.output_item.done", "item": item})
            events.append(
                {"type": "response.completed", "response": response | {"usage": usage(n, step)}}
            )
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.reply(200, "text/event-stream", body, headers)

    def reply(self, status: int, content_type: str, body: str, headers: dict[str, str]) -> None:
        data = body.encode()
        self.send_response(status)
        for name, value in {
            "content-type": content_type,
            "content-length": str(len(data)),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the client's output readable."""


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    port = int(sys.argv[3]) if len(sys.argv) > 3 else 8399
    Mock(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]), port).serve_forever()
