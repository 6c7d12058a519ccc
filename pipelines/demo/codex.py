"""A session as Codex 0.177 writes it, and the plan windows that it reports."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from .files import Record, iso, write_lines
from .material import PROSE
from .work import Call, Session, Turn

ALLOWANCES = {300: 1_500_000, 10_080: 3_200_000}  # weighted tokens, by the window's minutes
ROOMY_ALLOWANCES = {10_080: 45_000_000}  # a Pro tier that is hardly used


class Plan:
    """A window opens with the first turn after the one before it has reset."""

    def __init__(self, allowances: dict[int, int]) -> None:
        self.allowances = allowances
        self.windows: dict[int, tuple[int, float]] = dict.fromkeys(allowances, (0, 0))

    def charge(self, sessions: list[Session]) -> None:
        prompts = (prompt for each in sessions if each.agent == "codex" for prompt in each.prompts)
        for turn in sorted((turn for each in prompts for turn in each.turns), key=lambda t: t.at):
            for minutes, (resets_at, used) in self.windows.items():
                if turn.at // 1000 >= resets_at:
                    resets_at, used = turn.at // 1000 + minutes * 60, 0
                used = min(100, used + 100 * turn.weight / self.allowances[minutes])
                self.windows[minutes] = resets_at, used
                window = {"used_percent": round(used, 0), "window_minutes": minutes}
                turn.windows.append(window | {"resets_at": resets_at})


def write(home: Path, session: Session) -> int:
    lines = (
        {"timestamp": iso(at), "ordinal": ordinal, "type": kind, "payload": payload}
        for ordinal, (at, kind, payload) in enumerate(_events(session))
    )
    opened = iso(session.prompts[0].at)[:19].replace(":", "-")
    folder = home.joinpath(".codex/sessions", *opened[:10].split("-"))
    return write_lines(folder / f"rollout-{opened}-{session.id}.jsonl", lines, session)


def _events(session: Session) -> Iterator[tuple[int, str, Record]]:
    cwd, total = str(session.directory), Counter[str]()
    meta: Record = {"session_id": session.parent_id or session.id, "id": session.id, "cwd": cwd}
    meta |= {"cli_version": "0.177.4", "source": "cli", "model_provider": "openai"}
    meta |= {"history_mode": "paginated", "git": {"branch": session.branch}}
    if session.parent_id:
        meta |= {"parent_thread_id": session.parent_id, "source": {"subagent": "review"}}
    yield session.prompts[0].at, "session_meta", meta
    for prompt in session.prompts:
        if prompt.compacted:
            yield prompt.at - 5000, "compacted", {"message": PROSE}
        ids = {"thread_id": session.id, "turn_id": prompt.id, "model": session.model}
        yield prompt.at, "turn_context", ids | {"cwd": cwd, "effort": session.effort}
        typed = {"type": "UserMessage", "content": [{"type": "text", "text": prompt.text}]}
        yield prompt.at, "event_msg", {"type": "item_completed", "item": typed}
        for turn in prompt.turns:
            total.update(usage := _usage(turn))
            record = ids | {"response_id": f"resp_{turn.id}", "usage": usage}
            yield turn.at, "token_usage_record", record
            for call in turn.calls:
                item = {"id": f"call_{call.id}"} | _item(call, session.directory)
                yield turn.at, "event_msg", {"type": "item_completed", "item": item}
            info = {"total_token_usage": dict(total), "last_token_usage": usage}
            limits: Record = {"limit_id": "codex", "plan_type": "prolite"}
            limits.update(zip_longest(("primary", "secondary"), turn.windows))
            yield turn.at, "event_msg", {"type": "token_count", "info": info, "rate_limits": limits}
        aborted = {"type": "turn_aborted", "reason": "interrupted"}
        yield (
            prompt.ended,
            "event_msg",
            aborted if prompt.interrupted else {"type": "task_complete"},
        )


def _usage(turn: Turn) -> dict[str, int]:
    usage = {"input_tokens": turn.context, "cached_input_tokens": turn.cache_read}
    usage |= {"cache_write_input_tokens": turn.cache_write, "output_tokens": turn.output}
    usage |= {"reasoning_output_tokens": turn.reasoning}
    return usage | {"total_tokens": turn.context + turn.output}


def _item(call: Call, directory: Path) -> Record:
    """Codex reads and searches through the shell."""
    status = {"status": "failed" if call.failed else "completed"}
    match call.arguments:
        case {"file_path": path, "new_string": new}:
            change = {"type": "update", "unified_diff": new}
            return {"type": "FileChange", "changes": {path: change}} | status
        case {"file_path": path, "offset": first, "limit": count}:
            command = f"sed -n '{first},{first + count - 1}p' '{path}'"
        case {"file_path": path}:
            command = f"cat '{path}'"
        case other:
            command = other.get("command") or f"rg {other['pattern']}"
    item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", command]} | status
    item |= {"cwd": directory.as_uri(), "aggregated_output": call.result}
    return item | {"exit_code": int(call.failed)}
