"""Gemini CLI: a session is one JSON document, or in newer versions one JSON Lines file."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from ...settings import paths
from .agent import Agent, Position
from .blocks import LINE_LIMIT_BYTES
from .lines import REFUSED, LineReader, decode_document, decoder, file_stem
from .prompts import add_prompt
from .rows import Count, Mark, Rows, Timestamp, Turn, millis
from .tools import add_call, finish

BURST_MS = 1000  # /compress writes the summary and the messages it keeps all at once
OUTCOMES = {"success": "ok", "error": "error", "cancelled": "denied"}


class Tokens(Struct, gc=False):
    input: Count = 0  # includes `cached`
    output: Count = 0  # leaves out `thoughts`
    cached: Count | None = 0
    thoughts: Count | None = 0
    tool: Count | None = 0


class Update(Struct, gc=False):
    messages: list[Raw] = []


class UsageLine(Update, gc=False):
    """A header or a message. An older file is one header with all its messages."""

    sessionId: str | None = None
    startTime: Timestamp | None = None
    kind: str | None = None
    update: Update | None = field(name="$set", default=None)
    id: str | None = None
    type: str | None = None
    timestamp: Timestamp | None = None
    model: str | None = None
    tokens: Tokens | None = None


class Part(Struct, gc=False):
    text: str | None = None


class Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    result: Raw = Raw()


class Line(UsageLine, gc=False):
    content: str | list[Part] | None = None
    displayContent: str | list[Part] | None = None
    toolCalls: list[Call] = []


class Chat(LineReader):
    kinds = {"gemini", "user"}
    needles = (b'"tokens"',)
    usage = decoder(UsageLine)
    everything = decoder(Line)

    session_id: str = ""
    subagent_id: str | None = None
    directory: str | None = None
    last_prompt: tuple[str, int] = ("", 0)
    compressed_at: int = 0

    def take(self, line: UsageLine, rows: Rows) -> None:
        if self.opened_at is None and (started := line.startTime or line.timestamp):
            self._open(line, millis(started), rows)
        for message in (line.update or line).messages:
            self.feed_one(message, rows)
        if line.id is None or line.timestamp is None:
            return
        at = millis(line.timestamp)
        scope = rows.scope(self.session_id, self.opened_at, self.directory, None, self.subagent_id)
        if line.type == "gemini" and (tokens := line.tokens):
            cached, thoughts = min(tokens.cached or 0, tokens.input), tokens.thoughts or 0
            uncached = tokens.input - cached + (tokens.tool or 0)
            output = tokens.output + thoughts
            turn = Turn(line.id, at, scope, uncached, output, cached, 0, line.model, "gemini")
            turn.reasoning_tokens = thoughts
            rows.add_turn(turn)
        if isinstance(line, Line):
            self._activity(line, line.id, at, scope, rows)

    def _open(self, header: UsageLine, at: int, rows: Rows) -> None:
        self.opened_at, self.session_id = at, header.sessionId or file_stem(rows.path)
        folder = Path(rows.path).parent
        if folder.name != "chats":  # a subagent's file is in a folder named for its parent
            self.subagent_id, self.session_id = self.session_id, file_stem(str(folder))
        elif header.kind == "subagent":
            self.subagent_id = self.session_id
        self.directory = _directory(folder.parent if folder.name == "chats" else folder.parents[1])

    def _activity(self, line: Line, line_id: str, at: int, scope: int, rows: Rows) -> None:
        for call in line.toolCalls:
            step_id = f"{line_id}/{call.id}"
            steps = add_call(
                rows, step_id, at, scope, line_id, call.name, call.args, self.directory
            )
            if outcome := OUTCOMES.get(call.status):
                finish(steps, outcome, call.result)
        said = line.displayContent or line.content or ""
        text = said if isinstance(said, str) else "".join(part.text or "" for part in said)
        if 0 <= at - self.compressed_at < BURST_MS:
            return
        if line.type == "user" and not self.subagent_id:
            self.last_prompt = (line_id, at)
            add_prompt(rows, line_id, at, scope, text)
        elif line.type == "info" and text.startswith("Request cancelled"):
            rows.add_mark(Mark(line_id, at, scope, "interrupt"))
        elif line.type == "gemini" and not (line.model or line.tokens):
            prompt_id, prompt_at = self.last_prompt
            if 0 <= at - prompt_at < BURST_MS:  # no model answered: that "prompt" was a summary
                rows.instructions.pop(prompt_id, None)
                rows.add_mark(Mark(line_id, at, scope, "compaction"))
                self.compressed_at = prompt_at


class Projects(Struct):
    projects: dict[str, str] = {}


def _directory(project: Path) -> str | None:
    with suppress(OSError):
        return (project / ".project_root").read_text("utf-8", "replace").strip()
    with suppress(OSError, *REFUSED):
        listed = msgspec.json.decode((project / "../../projects.json").read_bytes(), type=Projects)
        for directory, name in listed.projects.items():
            if project.name in (name, sha256(directory.encode()).hexdigest()):
                return directory
    return None


def read(rows: Rows, start: Position) -> Position:
    if rows.path.endswith(".jsonl"):
        return Chat.read(rows, start)
    chat, path = Chat(), Path(rows.path)
    if path.stat().st_size > LINE_LIMIT_BYTES:
        rows.oversized += 1
    elif document := decode_document(path.read_bytes(), chat.usage, rows):
        chat.take(document, rows)
    return Position(understood=chat.opened_at is not None)


AGENT = Agent(
    harness="gemini-cli",
    label="Gemini CLI",
    source="gemini-cli",
    roots=lambda: [paths.gemini_dir() / "tmp", Path.home() / ".cache/.gemini/tmp"],
    pattern=r"[/\\]chats[/\\](?:[^/\\]+[/\\])?[^/\\]+\.jsonl?$",
    read=read,
)
