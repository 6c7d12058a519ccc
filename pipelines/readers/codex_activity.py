"""Prompts, tool calls and marks in a Codex rollout."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import msgspec

from .codex_format import FullPayload, Item
from .lines import LineReader
from .prompts import add_prompt
from .rows import Mark, Rows, Turn, content_id
from .salvage import REFUSED
from .tools import add_call, finish

FAILED = re.compile(rb'(?:Exit code: |exited with code |exit_code\\?": ?)-?[1-9]')
COMPACTED = "Compact task completed"  # the client says so in the agent's name
OUTCOMES = {"completed": "ok", "failed": "error", "declined": "denied"}


class ActivityReader(LineReader):
    thread_id: str = ""
    is_subagent: bool = False
    directory: str | None = None
    last_turn: Turn | None = None
    has_items: bool = False  # newer rollouts describe a call twice, and the item says more

    def scope(self, rows: Rows) -> int:
        raise NotImplementedError

    def activity(self, kind: str | None, event: FullPayload, at: int, rows: Rows) -> None:
        match kind, event.error:
            case "item_completed", _ if event.item:
                self._item(event.item, at, rows)
            case "user_message", _ if isinstance(event.message, str):
                self._prompt(event.message, at, rows)
            case "agent_message", _ if rows.on_reply and isinstance(event.message, str):
                self._reply(event.message, at, rows)
            case "response_item", _ if event.call_id and not self.has_items:
                self._older_call(event.call_id, event, at, rows)
            case "compacted", _:
                rows.add_mark(Mark(self._id(kind, at), at, self.scope(rows), "compaction"))
            case "turn_aborted", _ if event.reason == "interrupted":
                rows.add_mark(Mark(self._id(kind, at), at, self.scope(rows), "interrupt"))
            case "task_complete", {"codex_error_info": "usage_limit_exceeded"}:
                rows.add_mark(Mark(self._id(kind, at), at, self.scope(rows), "limit"))
            case _:
                pass

    def _id(self, *facts: object) -> str:
        return content_id(self.thread_id, *facts)

    def _prompt(self, text: str, at: int, rows: Rows) -> None:
        if not self.is_subagent:
            # By the second, as some versions write a prompt both as an event and as an item.
            add_prompt(rows, self._id(at // 1000, len(text)), at, self.scope(rows), text)

    def _reply(self, text: str, at: int, rows: Rows) -> None:
        if rows.on_reply and text != COMPACTED:  # by the second, as a prompt is
            rows.on_reply(self._id(at // 1000, text), at, self.scope(rows), text)

    def _item(self, item: Item, at: int, rows: Rows) -> None:
        arguments: Any
        match item.type:
            case "UserMessage" if isinstance(item.content, list):
                self.has_items = True
                return self._prompt(_text(item.content), at, rows)
            case "AgentMessage" if rows.on_reply and isinstance(item.content, list):
                return self._reply(_text(item.content), at, rows)
            case "CommandExecution":
                workdir = re.sub(r"^file://(/(?=\w:))?", "", unquote(item.cwd or ""))
                tool, arguments = "shell", {"command": item.command, "workdir": workdir}
            case "FileChange":
                tool, arguments = "apply_patch", {"changes": item.changes}
            case "McpToolCall":
                tool, arguments = f"mcp__{item.server}__{item.tool}", item.arguments
            case "WebSearch":
                tool, arguments = "web_search", {"query": item.query}
            case "SubAgentActivity" if item.kind == "started":
                tool, arguments = "spawn_agent", {"id": item.id}
            case _:
                return None
        step_id, scope = self._id(item.id or at), self.scope(rows)
        turn_id = self.last_turn.id if self.last_turn else None
        steps = add_call(rows, step_id, at, scope, turn_id, tool, arguments, self.directory)
        outcome = "error" if item.exit_code else OUTCOMES.get(item.status or "", "ok")
        return finish(steps, outcome, item.aggregated_output or item.result)

    def _older_call(self, call_id: str, event: FullPayload, at: int, rows: Rows) -> None:
        if event.name is None:
            failed = FAILED.search(event.output)
            finish(self.answered(call_id, rows), "error" if failed else "ok", event.output)
            return
        arguments = event.arguments or event.input
        if isinstance(event.arguments, str):
            with suppress(*REFUSED):
                arguments = msgspec.json.decode(event.arguments)
        step_id, scope = self._id(call_id), self.scope(rows)
        self.expect(
            call_id, add_call(rows, step_id, at, scope, None, event.name, arguments, self.directory)
        )


def _text(content: list[Any]) -> str:
    parts = (part.get("text") for part in content if isinstance(part, dict))
    return "\n".join(part for part in parts if isinstance(part, str))
