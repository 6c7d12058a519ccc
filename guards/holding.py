"""What a transcript shows of losses that no hook announces, since a file was read."""

import json
import os

from ..settings import notes
from .calls import CODEX, Call
from .payload import field, text

MOST_BYTES = 2 << 20  # with more said since, the read is a long way back
# Inside a message these quotes would be escaped.
LOSSES = (b'compact_boundary"', b'"applied_edits":[{', b'"compacted"', b'"thread_rolled_back"')


def still_holds(call: Call, offset: int, path: str) -> bool:
    """`offset` is the transcript's size when the file was asked for."""
    if not (call.transcript and os.path.isfile(call.transcript)):
        return call.client != CODEX  # the hooks' own word then stands
    if not 0 <= os.path.getsize(call.transcript) - offset <= MOST_BYTES:
        return False
    with open(call.transcript, "rb") as transcript:
        transcript.seek(offset)
        since = transcript.read()
    if any(mark in since for mark in LOSSES):
        return False
    return _was_shown(call, since, path) if call.client == CODEX else not _was_rewound(since)


def _was_rewound(since: bytes) -> bool:
    """After a rewind, Claude Code hangs the next prompt on a line from before the read."""
    if (answered := since.find(b'"tool_result"')) < 0:  # what is before it was only written late
        return False
    after = since[since.rfind(b"\n", 0, answered) + 1 :]
    prompts = (notes.parsed(line) for line in after.splitlines() if b'"promptSource"' in line)
    return any(f'"uuid":"{text(each, "parentUuid")}"'.encode() not in after for each in prompts)


def _was_shown(call: Call, since: bytes, path: str) -> bool:
    """Codex's models run commands from a script, which may print a part of the output, or none.

    A hook is not told a command's `workdir`, so any other than the session's is a doubt.
    """
    items = [
        field(notes.parsed(line), "payload") for line in since.splitlines() if b"_call" in line
    ]
    scripts = [text(item, "input") or text(item, "arguments") or "" for item in items]
    for after in (part for script in scripts for part in script.split("workdir")[1:]):
        if after.lstrip("\"': ").replace("'", '"').partition('"')[0] != call.cwd:
            return False
    content = notes.content(path).decode(errors="replace").strip()
    wanted = json.dumps(content)[1:-1]
    return any(wanted in json.dumps(field(item, "output")) for item in items)
