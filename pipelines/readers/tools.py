"""Tool calls of every agent as `steps`."""

import ntpath
import posixpath
import re
from functools import lru_cache
from typing import Any

import msgspec

from .rows import Rows, Step
from .shell import describe_command

KINDS = {
    name: kind
    for kind, names in {
        "read": "read read_file",
        "edit": "edit write multiedit notebookedit patch apply_patch replace write_file",
        "shell": "bash shell shell_command exec_command run_shell_command powershell",
        "search": "grep glob ls list find list_directory search_file_content grep_search",
        "agent": "task agent subagent spawn_agent invoke_agent delegate_to_agent",
        "web": "webfetch websearch web_fetch web_search google_web_search",
    }.items()
    for name in names.split()
}
PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
PRINTED_COMMIT = re.compile(rb"\[[^\]\[\n]{1,200} ([0-9a-f]{7,40})\] ")
_canonical = msgspec.json.Encoder(order="sorted").encode


def add_call(
    rows: Rows,
    step_id: str,
    at: int,
    scope: int,
    turn_id: str | None,
    tool: str,
    arguments: Any,
    directory: str | None,
) -> list[Step]:
    """Record a call, and return its steps for `finish` to complete."""
    fields: dict[str, Any] = arguments if isinstance(arguments, dict) else {"patch": arguments}
    kind = KINDS.get(tool.lower()) or ("mcp" if tool.startswith("mcp_") else "other")
    command = _command(fields) if kind == "shell" else None
    # A command's description is reworded on every call, so it is no part of the call's identity.
    try:
        call = _canonical((tool, fields if command is None else command))
    except RecursionError:
        call = step_id.encode()
    step = Step(step_id, at, scope, turn_id, tool, kind, rows.keyed_hash(call))
    if rows.steps and (before := next(reversed(rows.steps.values()))).at == at:
        step.sequence = before.sequence + 1
    steps = [step]
    if command is not None:
        describe_command(step, command)
        directory = _text(fields.get("workdir")) or directory
    elif kind == "read":
        step.path = _path(fields)
        step.first_line, step.line_count = _range(fields)
    elif kind == "edit":
        step.path, *more = [path] if (path := _path(fields)) else _patched_files(fields) or [None]
        for number, other in enumerate(more, 2):
            steps.append(msgspec.structs.replace(step, id=f"{step_id}#{number}", path=other))
    for number, each in enumerate(steps):
        if each.path:
            each.path = _absolute(each.path, directory)
        steps[number] = rows.steps.setdefault(each.id, each)
    return steps


def finish(steps: list[Step], outcome: str, result: bytes | msgspec.Raw) -> None:
    for step in steps:
        step.outcome, step.result_bytes = outcome, len(result)
        if step.commits and (printed := PRINTED_COMMIT.findall(result)):
            step.commit_hash = printed[-1].decode()


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _command(fields: dict[str, Any]) -> str | None:
    if isinstance(given := fields.get("command") or fields.get("cmd"), str):
        return given
    match given:
        case [_, "-c" | "-lc" | "-Command", str(command)]:
            return command
        case list(words):
            return " ".join(filter(None, map(_text, words)))
        case _:
            return None


def _path(fields: dict[str, Any]) -> str | None:
    for key in PATH_KEYS:
        if (path := fields.get(key)) and isinstance(path, str):
            return path
    return None


def _patched_files(fields: dict[str, Any]) -> list[str]:
    if isinstance(changes := fields.get("changes"), dict):
        return sorted(changes)
    return PATCHED_FILE.findall("\n".join(filter(None, map(_text, fields.values()))))


def _number(value: object) -> int | None:
    digits = str(value) if isinstance(value, int | str) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def _range(fields: dict[str, Any]) -> tuple[int | None, int | None]:
    first = _number(fields.get("offset", fields.get("start_line")))
    last = _number(fields.get("end_line"))
    return first, _number(fields.get("limit")) if last is None else max(0, last - (first or 1) + 1)


@lru_cache(maxsize=256)  # a session comes back to the same few files
def _absolute(path: str, directory: str | None) -> str:
    """By the rules of the machine that wrote the transcript, which may not be this one."""
    flavour = ntpath if (directory or path)[1:2] == ":" else posixpath
    return flavour.normpath(flavour.join(directory or "", path))
