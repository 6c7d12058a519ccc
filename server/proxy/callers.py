"""Whose request it is, by its headers."""

from collections.abc import Mapping
from typing import NamedTuple

OURS = "x-tokenops-"  # no header that starts so is forwarded
AGENTS = {"claude-cli": "claude-code", "codex": "codex"}  # by how their User-Agent starts
SESSION = ("x-tokenops-session-id", "x-claude-code-session-id", "session-id", "session_id")
AGENT = ("x-tokenops-agent-id", "x-claude-code-agent-id")
LONGEST = 200


class Caller(NamedTuple):
    harness: str
    credential: str  # which kind: `login` for a plan's sign-in, else `key`
    workflow_id: str | None
    agent_id: str | None
    session_id: str | None
    execution_id: str | None


def caller_of(headers: Mapping[str, str]) -> Caller:
    def first(*names: str) -> str | None:
        return next((headers[name][:LONGEST] for name in names if headers.get(name)), None)

    program = headers.get("user-agent", "")
    signed_in = "chatgpt-account-id" in headers or "sk-ant-oat" in headers.get("authorization", "")
    return Caller(
        next((harness for start, harness in AGENTS.items() if program.startswith(start)), "api"),
        "login" if signed_in else "key",
        first("x-tokenops-workflow-id"),
        first(*AGENT),
        first(*SESSION),
        first("x-tokenops-execution-id"),
    )
