"""A session as Pi 0.73 writes it."""

import re
from collections.abc import Iterator
from pathlib import Path

from .files import Record, iso, write_lines
from .work import Session

TOOLS = {"read": "read", "edit": "edit", "search": "grep", "shell": "bash"}


def write(home: Path, session: Session) -> int:
    opened, cwd = iso(session.prompts[0].at), str(session.directory)
    header = {"type": "session", "version": 3, "id": session.id, "timestamp": opened, "cwd": cwd}
    effort = {"type": "thinking_level_change", "id": f"{0:08x}", "parentId": None}
    lines: list[Record] = [header, effort | {"timestamp": opened, "thinkingLevel": session.effort}]
    for number, (at, message) in enumerate(_messages(session), 1):
        line = {"type": "message", "id": f"{number:08x}", "parentId": lines[-1]["id"]}
        lines.append(line | {"timestamp": iso(at), "message": message | {"timestamp": at}})
    folder = home / f".pi/agent/sessions/-{re.sub('[^a-zA-Z0-9]', '-', cwd)}--"
    return write_lines(folder / f"{re.sub('[:.]', '-', opened)}_{session.id}.jsonl", lines, session)


def _messages(session: Session) -> Iterator[tuple[int, Record]]:
    for prompt in session.prompts:
        yield prompt.at, {"role": "user", "content": [{"type": "text", "text": prompt.text}]}
        for turn in prompt.turns:
            content: list[Record] = [{"type": "text", "text": turn.text}] if turn.text else []
            for call in turn.calls:
                arguments = call.spelled(file_path="path")
                if call.kind == "edit":
                    old, new = arguments.pop("old_string"), arguments.pop("new_string")
                    arguments["edits"] = [{"oldText": old, "newText": new}]
                use = {"type": "toolCall", "id": call.id, "name": TOOLS[call.kind]}
                content.append(use | {"arguments": arguments})
            usage = {"input": turn.input, "output": turn.output, "cacheRead": turn.cache_read}
            usage |= {"cacheWrite": turn.cache_write, "totalTokens": turn.context + turn.output}
            message: Record = {"role": "assistant", "content": content, "provider": "anthropic"}
            message |= {"model": session.model, "usage": usage, "responseId": f"msg_01{turn.id}"}
            yield turn.at, message | {"stopReason": "toolUse" if turn.calls else "stop"}
            for call in turn.calls:
                result = {"role": "toolResult", "toolCallId": call.id, "isError": call.failed}
                yield turn.at, result | {"content": [{"type": "text", "text": call.result}]}
