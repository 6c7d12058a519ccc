"""The shell commands in a Claude Code or Codex transcript, with what they printed."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from stringzilla import Str

from .readers.blocks import UNREADABLE, blocks

HARNESSES = ("claude-code", "codex")
CALLS = (b'"Bash"', b'"CommandExecution"')
RESULT = b'"tool_result"'


class Text(msgspec.Struct):
    text: str = ""


class Input(msgspec.Struct):
    command: str = ""


class Block(msgspec.Struct):
    id: str = ""
    name: str = ""
    input: Input | None = None
    tool_use_id: str = ""
    content: str | list[Text] = ""
    is_error: bool | None = None


class Message(msgspec.Struct):
    content: str | list[Block] = ""


class Item(msgspec.Struct):
    id: str = ""
    command: list[str] = []
    aggregated_output: str | None = None
    exit_code: int | None = None


class Payload(msgspec.Struct):
    item: Item | None = None


class Line(msgspec.Struct):
    message: Message = msgspec.field(default_factory=Message)  # Claude Code
    payload: Payload = msgspec.field(default_factory=Payload)  # Codex


class ShellCall(msgspec.Struct):
    id: str
    line: str
    output: str
    failed: bool


def shell_calls(path: str) -> Iterator[ShellCall]:
    """What cannot be read is passed over."""
    asked: dict[str, str] = {}
    decode = msgspec.json.Decoder(Line).decode
    for text, has_call in _lines(path):
        if not (has_call or asked):  # most bytes are other tools' results
            continue
        try:
            line = decode(text)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            continue
        if (item := line.payload.item) and item.command and item.aggregated_output:
            yield ShellCall(item.id, item.command[-1], item.aggregated_output, bool(item.exit_code))
        for block in () if isinstance(line.message.content, str) else line.message.content:
            if block.name == "Bash" and block.input:
                asked[block.id] = block.input.command
            elif command := asked.pop(block.tool_use_id, None):
                said = block.content
                output = said if isinstance(said, str) else "".join(part.text for part in said)
                yield ShellCall(block.tool_use_id, command, output, bool(block.is_error))


def _lines(path: str) -> Iterator[tuple[memoryview, bool]]:
    """Each line with a shell call or any tool's result, and whether it may hold a call."""
    with suppress(*UNREADABLE):
        for data in filter(None, (block.data for block in blocks(path, 0))):
            text, found = Str(data), dict[tuple[int, int], bool]()
            for needle in (RESULT, *CALLS):
                end = 0
                while (hit := text.find(needle, end)) >= 0:
                    end = text.find(b"\n", hit) + 1 or len(data)
                    found[text.rfind(b"\n", 0, hit) + 1, end] = needle in CALLS
            for (start, end), has_call in sorted(found.items()):
                yield data[start:end], has_call
