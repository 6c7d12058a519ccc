"""Gemini CLI: a session is one JSON document, or in newer versions one JSON Lines file."""

import re
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from .agent import Position
from .blocks import text_of
from .lines import LineReader, decoder, file_stem, read_document
from .prompts import add_prompt
from .rows import Count, Mark, Rows, Turn, content_id, time_of
from .salvage import REFUSED
from .tools import add_call, finish

BURST_MS = 1000  # /compress writes the summary and the messages it keeps all at once
FAILED = re.compile(rb"\\nExit Code: -?[1-9]")  # a command that ran is a "success" however it ended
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
    startTime: datetime | None = None
    kind: str | None = None
    update: Update | None = field(name="$set", default=None)
    id: str | None = None
    type: str | None = None
    timestamp: datetime | None = None
    model: str | None = None
    tokens: Tokens | None = None


class Part(Struct, gc=False):
    text: str | None = None
    thought: Any = None


class Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    result: Raw = Raw()


class Line(UsageLine, gc=False):
    content: str | Part | list[str | Part] | None = None
    displayContent: str | Part | list[str | Part] | None = None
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
    in_list: bool = False

    def take(self, line: UsageLine, rows: Rows) -> None:
        self._take_one(line, rows)
        if self.in_list:  # only a whole line lists messages
            return
        self.in_list = True
        for message in (line.update or line).messages:
            try:
                record = self.shape(rows).decode(message)
            except REFUSED:
                self.recover(bytes(message), rows)
            else:
                self._take_one(record, rows)
        self.in_list = False

    def _take_one(self, line: UsageLine, rows: Rows) -> None:
        at = time_of(line.timestamp or line.startTime)
        if self.opened_at is None and (line.sessionId or line.type in self.kinds):
            self.opened_at = at
            if not self.session_id:
                self._open(line, rows)
        if line.tokens and line.type != "gemini":  # usage in a shape that is not known
            rows.damaged += 1
            return
        if line.type is None:
            return
        if at is None:
            rows.damaged += line.type in self.kinds
            return
        line_id = line.id or content_id(self.session_id, line.type, at)
        scope = rows.scope(self.session_id, self.opened_at, self.directory, None, self.subagent_id)
        if line.type == "gemini" and (tokens := line.tokens):
            cached, thoughts = min(tokens.cached or 0, tokens.input), tokens.thoughts or 0
            uncached = tokens.input - cached + (tokens.tool or 0)
            output = tokens.output + thoughts
            turn = Turn(line_id, at, scope, uncached, output, cached, 0, line.model, "gemini")
            turn.reasoning_tokens = thoughts
            rows.add_turn(turn)
        if isinstance(line, Line):
            self._activity(line, line_id, at, scope, rows)

    def _open(self, header: UsageLine, rows: Rows) -> None:
        self.session_id = header.sessionId or file_stem(rows.path)
        folder = Path(rows.path).parent
        if folder.name != "chats":  # a subagent's file is in a folder named for its parent
            self.subagent_id, self.session_id = self.session_id, file_stem(folder)
        elif header.kind == "subagent":
            self.subagent_id = self.session_id
        self.directory = _directory(folder.parent if folder.name == "chats" else folder.parents[1])

    def _activity(self, line: Line, line_id: str, at: int, scope: int, rows: Rows) -> None:
        for number, call in enumerate(line.toolCalls):
            step_id = f"{line_id}/{call.id or number}"
            steps = add_call(
                rows, step_id, at, scope, line_id, call.name, call.args, self.directory
            )
            if outcome := OUTCOMES.get(call.status):
                failed = call.name == "run_shell_command" and FAILED.search(call.result)
                finish(steps, "error" if failed else outcome, call.result)
        text = _text(line.displayContent or line.content)
        if 0 <= at - self.compressed_at < BURST_MS:
            return
        if line.type == "user" and not self.subagent_id:
            self.last_prompt = (line_id, at)
            add_prompt(rows, line_id, at, scope, text)
        elif rows.on_reply and line.type == "gemini" and (line.model or line.tokens):
            rows.on_reply(line_id, at, scope, text)
        elif line.type == "info" and text.startswith("Request cancelled"):
            rows.add_mark(Mark(line_id, at, scope, "interrupt"))
        elif line.type == "gemini" and isinstance(line.content, list) and not line.model:
            prompt_id, prompt_at = self.last_prompt
            # No model answered, so that "prompt" was a summary.
            if line.tokens is None and 0 <= at - prompt_at < BURST_MS:
                rows.instructions.pop(prompt_id, None)
                rows.add_mark(Mark(line_id, at, scope, "compaction"))
                self.compressed_at = prompt_at


def _text(said: str | Part | list[str | Part] | None) -> str:
    if isinstance(said, list):
        return "".join(map(_text, said))
    if isinstance(said, Part):
        return "" if said.thought else said.text or ""
    return said or ""


class Projects(Struct):
    projects: dict[str, str] = {}


def _directory(project: Path) -> str | None:
    if directory := text_of(project / ".project_root"):
        return directory
    with suppress(*REFUSED):
        listed = decoder(Projects).decode(text_of(project / "../../projects.json"))
        for directory, name in listed.projects.items():
            if project.name in (name, sha256(directory.encode()).hexdigest()):
                return directory
    return None


def read(rows: Rows, start: Position) -> Position:
    if rows.path.endswith(".jsonl"):
        return Chat.read(rows, start)
    chat = Chat()
    if document := read_document(Path(rows.path), chat.usage, rows):
        chat.take(document, rows)
    return Position(understood=chat.opened_at is not None)
