"""Pi and its fork OMP: one JSON Lines file for each session."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from .lines import LineReader, decoder, file_stem
from .prompts import add_prompt
from .rows import Count, Mark, Rows, Turn, content_id, response_key, time_of
from .tools import add_call, finish


class Usage(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cacheRead: Count = 0
    cacheWrite: Count = 0
    cacheWrite1h: Count = 0


class Response(Struct, gc=False):
    role: str | None = None
    provider: str | None = None
    model: str | None = None
    responseId: str | None = None
    stopReason: str | None = None
    usage: Usage | None = None


class UsageLine(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    thinkingLevel: str | None = None
    tokensBefore: Count | None = None
    message: Response | None = None


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None


class Message(Response, gc=False):
    content: str | list[Block] | None = None
    toolCallId: str | None = None
    isError: bool | None = None


class Line(UsageLine, gc=False):
    message: Message | None = None  # pyright: ignore[reportIncompatibleVariableOverride]


class Session(LineReader):
    kinds = {"session", "message"}
    needles = (b'"usage"', b'"thinking_level_change"')
    usage = decoder(UsageLine)
    everything = decoder(Line)

    session_id: str = ""
    directory: str | None = None
    effort: str | None = None

    def take(self, line: UsageLine, rows: Rows) -> None:
        at, message = time_of(line.timestamp), line.message
        if self.opened_at is None and line.type in self.kinds:
            self.opened_at = at
            if not self.session_id:
                header_id = line.id if line.type == "session" else None
                self.session_id, self.directory = header_id or file_stem(rows.path), line.cwd
        if line.type == "thinking_level_change":
            self.effort = line.thinkingLevel
        if at is None:
            rows.damaged += line.type == "message"
            return
        line_id = content_id(line.id, at)  # ids alone are unique only within a file
        scope = rows.scope(self.session_id, self.opened_at, self.directory)
        if line.type == "compaction":
            rows.add_mark(Mark(line_id, at, scope, "compaction", line.tokensBefore))
        elif line.type != "message":
            return
        elif message and message.role == "assistant":
            self._response(message, line_id, at, scope, rows)
        elif isinstance(message, Message):
            content = message.content or ""
            text = content if isinstance(content, str) else "\n".join(b.text or "" for b in content)
            if message.role == "user":
                add_prompt(rows, line_id, at, scope, text)
            elif message.role == "toolResult":
                steps = self.answered(message.toolCallId, rows)
                finish(steps, "error" if message.isError else "ok", text.encode())

    def _response(self, message: Response, line_id: str, at: int, scope: int, rows: Rows) -> None:
        if (usage := message.usage) is None:
            rows.damaged += 1
            return
        turn = Turn(
            response_key(
                message.responseId or line_id, usage.input, usage.cacheRead, usage.cacheWrite
            ),
            at,
            scope,
            usage.input,
            usage.output,
            usage.cacheRead,
            usage.cacheWrite,
            message.model,
            message.provider,
            message.responseId,
            self.effort,
            cache_write_1h_tokens=min(usage.cacheWrite1h, usage.cacheWrite),
            partial=message.stopReason == "aborted",
        )
        rows.add_turn(turn)
        if turn.partial:
            rows.add_mark(Mark(line_id, at, scope, "interrupt"))
        if isinstance(message, Message) and isinstance(message.content, list):
            if rows.on_reply:
                rows.on_reply(turn.id, at, scope, "\n".join(b.text or "" for b in message.content))
            for block in message.content:
                if block.type == "toolCall" and block.id and block.name:
                    step_id = f"{turn.id}/{block.id}"
                    steps = add_call(
                        rows,
                        step_id,
                        at,
                        scope,
                        turn.id,
                        block.name,
                        block.arguments,
                        self.directory,
                    )
                    self.expect(block.id, steps)


read = Session.read
