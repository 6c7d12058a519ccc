"""A session as Claude Code 2.1 writes it."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from .files import Record, iso, write_lines
from .material import CODE, PROSE, uuid
from .work import Call, Prompt, Session, Turn

TOOLS = {"read": "Read", "edit": "Edit", "search": "Grep", "shell": "Bash", "agent": "Agent"}


def write(home: Path, session: Session, *, bulky: bool = False) -> int:
    """`bulky` adds the copies of files and requests that are most of a real transcript's size."""
    name, root_id = session.id, session.parent_id or session.id
    common: Record = {"isSidechain": bool(session.parent_id), "cwd": str(session.directory)}
    common |= {"sessionId": root_id, "version": "2.1.358", "gitBranch": session.branch}
    if session.parent_id:
        common["agentId"] = "a" + session.id.replace("-", "")[:16]
        name = f"{root_id}/subagents/agent-{common['agentId']}"
    # A fork's copied lines are told by being older than this one.
    opening = {"type": "queue-operation", "operation": "dequeue", "sessionId": root_id}
    opening["timestamp"] = iso(session.prompts[0].at)
    lines: list[Record] = [opening] if session.copied else []
    last = None
    for prompt in session.copied + session.prompts:
        ids = Random(prompt.id)  # so that a copy has its original's
        for line in _lines(prompt, session, bulky):
            lines.append({"parentUuid": last, **line, "uuid": (last := uuid(ids)), **common})
    folder = home / ".claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(session.directory))
    return write_lines(folder / f"{name}.jsonl", lines, session)


def _lines(prompt: Prompt, session: Session, bulky: bool) -> Iterator[Record]:
    if prompt.compacted:
        details = {"compactMetadata": {"trigger": "manual", "preTokens": prompt.compacted}}
        moment = iso(prompt.at - 5000)
        yield {"type": "system", "subtype": "compact_boundary", "timestamp": moment} | details
        yield _user(moment, PROSE, isCompactSummary=True)
    typed = {} if session.parent_id else {"origin": {"kind": "human"}, "promptSource": "typed"}
    yield _user(iso(prompt.at), prompt.text, **typed)
    for turn in prompt.turns:
        moment = iso(turn.at)
        if bulky:
            yield {"type": "attachment", "attachment": {"type": "file", "content": CODE[:4000]}}
            yield {"type": "api-request-blob", "message": {"role": "user", "content": PROSE[:2200]}}
        yield from _response(turn, moment, session)
        for call in turn.calls:
            block = {"tool_use_id": f"toolu_01{call.id}", "type": "tool_result"}
            block |= {"content": call.result, "is_error": call.failed}
            yield _user(moment, [block], **{"toolUseResult": _details(call)} if bulky else {})
    if prompt.interrupted:
        yield _user(iso(prompt.ended), [{"type": "text", "text": "[Request interrupted by user]"}])


def _user(moment: str, content: str | list[Record], **more: object) -> Record:
    message = {"role": "user", "content": content}
    return {"type": "user", "message": message, "timestamp": moment, **more}


def _response(turn: Turn, moment: str, session: Session) -> Iterator[Record]:
    """One line for each content block, each with the whole response's usage."""
    long = 0 if session.parent_id else turn.cache_write
    lifetimes = {"ephemeral_1h_input_tokens": long}
    lifetimes |= {"ephemeral_5m_input_tokens": turn.cache_write - long}
    usage: Record = {"input_tokens": turn.input, "cache_creation_input_tokens": turn.cache_write}
    usage |= {"cache_read_input_tokens": turn.cache_read, "output_tokens": turn.output}
    usage |= {"output_tokens_details": {"thinking_tokens": turn.reasoning}}
    usage |= {"service_tier": "standard", "cache_creation": lifetimes, "speed": "standard"}
    blocks: list[Record] = [{"type": "thinking", "thinking": PROSE[: turn.reasoning]}]
    blocks += [{"type": "text", "text": turn.text}] if turn.text else []
    for call in turn.calls:
        use = {"type": "tool_use", "id": f"toolu_01{call.id}", "name": TOOLS[call.kind]}
        blocks.append(use | {"input": call.arguments})
    head = {"id": f"msg_01{turn.id}", "type": "message", "role": "assistant"}
    head |= {"model": session.model, "stop_reason": "tool_use" if turn.calls else "end_turn"}
    line = {"requestId": f"req_01{turn.id[::-1]}", "type": "assistant", "effort": session.effort}
    for block in blocks:
        yield {"message": {**head, "content": [block], "usage": usage}, **line, "timestamp": moment}


def _details(call: Call) -> Record:
    if call.kind == "edit":
        return call.spelled(file_path="filePath") | {"originalFile": CODE[:9000]}
    return {"file": {"content": call.result}} if call.kind == "read" else {"stdout": call.result}
