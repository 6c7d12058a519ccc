"""Command output read back: from the recovery store, and from the agents' transcripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import msgspec
from stringzilla import Str

from ..guards import ledger
from ..guards.fmt import recovery
from ..settings.errors import TokenOpsError, UsageError
from ..settings.sections.command_fmt import FMT
from .discovery import File
from .readers.blocks import UNREADABLE, open_bytes


def recovered(run_id: str) -> BinaryIO:
    """A run's output. Asking for it is noted, and takes back what the run saved."""
    if not re.fullmatch(r"[0-9]{8}T[0-9]{6}-[0-9a-f]{12}", run_id):
        raise UsageError(f"{run_id!r} is not a run's id. Copy it from the output's last line.")
    recovery.expire()
    try:
        output = open(recovery.path(run_id), "rb")  # noqa: SIM115
    except FileNotFoundError:
        raise TokenOpsError(
            f"The output of {run_id} is not stored. It is kept {recovery.KEPT_DAYS} days at most. "
            "Run the command again."
        ) from None
    with suppress(OSError):  # a full disk must not keep the output from being read
        recovery.note(type="access", id=run_id)
        if any(each.get("id") == run_id and each.get("emitted") for each in recovery.index()):
            ledger.answer(ledger.decision_id(FMT, run_id), "retried")
    return output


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


HARNESSES = ("claude-code", "codex")
NEEDLES = (b'"Bash"', b'"tool_result"', b'"CommandExecution"')


def shell_calls(file: File) -> Iterator[ShellCall]:
    """What cannot be read is passed over."""
    asked: dict[str, str] = {}
    for line in _lines(file.path):
        if (item := line.payload.item) and item.command and item.aggregated_output:
            yield ShellCall(item.id, item.command[-1], item.aggregated_output, bool(item.exit_code))
        for block in () if isinstance(blocks := line.message.content, str) else blocks:
            if block.name == "Bash" and block.input:
                asked[block.id] = block.input.command
            elif command := asked.pop(block.tool_use_id, None):
                said = block.content
                output = said if isinstance(said, str) else "".join(part.text for part in said)
                yield ShellCall(block.tool_use_id, command, output, bool(block.is_error))


def _lines(path: str) -> Iterator[Line]:
    decode = msgspec.json.Decoder(Line).decode
    with suppress(*UNREADABLE), open_bytes(path) as stream:
        for text in stream:
            if any(map(Str(text).contains, NEEDLES)):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    yield decode(text)
