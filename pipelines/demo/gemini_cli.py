"""A session as Gemini CLI 0.72 writes it."""

from hashlib import sha256
from pathlib import Path

from .files import Record, iso, write_lines
from .work import Call, Session

TOOLS = {"read": "read_file", "edit": "replace", "search": "grep_search"}


def write(home: Path, session: Session) -> int:
    opened, cwd = iso(session.prompts[0].at), bytes(session.directory)
    header = {"sessionId": session.id, "projectHash": sha256(cwd).hexdigest(), "kind": "main"}
    lines: list[Record] = [header | {"startTime": opened, "lastUpdated": opened}]
    for prompt in session.prompts:
        typed = {"type": "user", "content": [{"text": prompt.text}]}
        lines.append({"id": prompt.id, "timestamp": iso(prompt.at)} | typed)
        for turn in prompt.turns:
            tokens = {"input": turn.context, "output": turn.output - turn.reasoning}
            tokens |= {"cached": turn.cache_read, "thoughts": turn.reasoning}
            line: Record = {"id": turn.id, "timestamp": iso(turn.at), "type": "gemini"}
            line |= {"content": turn.text, "tokens": tokens | {"total": turn.context + turn.output}}
            lines.append(line | {"model": session.model, "toolCalls": list(map(_call, turn.calls))})
    project = home / ".gemini/tmp" / session.directory.name
    name = f"session-{opened[:16].replace(':', '-')}-{session.id[:8]}.jsonl"
    size = write_lines(project / "chats" / name, lines, session)
    (project / ".project_root").write_bytes(cwd)
    return size


def _call(call: Call) -> Record:
    arguments = call.spelled(offset="start_line", limit="end_line")
    if "end_line" in arguments:
        arguments["end_line"] += arguments["start_line"] - 1
    named = {"id": call.id, "name": TOOLS.get(call.kind, "run_shell_command")}
    result = [{"functionResponse": named | {"response": {"output": call.result}}}]
    status = "error" if call.failed else "success"
    return named | {"args": arguments, "status": status, "result": result}
