"""Each source of rows, and where its files are. A reader loads only when one must be read."""

import os
from contextlib import suppress
from pathlib import Path

from ...settings import notes, paths
from .agent import Agent

CODEX_STORES = ("sessions", "archived_sessions")


def _opencode_roots() -> list[Path]:
    folder, chosen = paths.opencode_dir(), os.environ.get("OPENCODE_DB")
    return [
        folder / os.path.expanduser(chosen or "opencode.db"),
        *sorted(folder.glob("opencode*.db")),  # other release channels keep their own
        folder / "storage/message",
    ]


def _pi_roots() -> list[Path]:
    chosen, settings = paths.pi_dir() / "sessions", paths.pi_dir() / "settings.json"
    folder = notes.read(str(settings)).get("sessionDir")
    if folder and isinstance(folder, str):
        with suppress(ValueError):
            chosen = paths.pi_dir() / os.path.expanduser(folder)
    chosen = paths.from_env("PI_CODING_AGENT_SESSION_DIR", chosen)
    return [chosen, Path.home() / ".omp/agent/sessions"]


CLAUDE_CODE = Agent(
    harness="claude-code",
    label="Claude Code",
    source="claude-code-jsonl",
    roots=lambda: [paths.claude_dir() / "projects"],
    pattern=r"\.jsonl(\.record)?$",
    reader="claude_code",
)
CODEX = Agent(
    harness="codex",
    label="Codex",
    source="codex-jsonl",
    roots=lambda: [paths.codex_dir() / store for store in CODEX_STORES],
    pattern=r"\.jsonl(\.zst)?$",
    reader="codex",
)
OPENCODE = Agent(
    harness="opencode",
    label="opencode",
    source="opencode",
    roots=_opencode_roots,
    pattern=r"\.json$",
    reader="opencode",
    sidecar="-wal",
)
GEMINI_CLI = Agent(
    harness="gemini-cli",
    label="Gemini CLI",
    source="gemini-cli",
    roots=lambda: [paths.gemini_dir() / "tmp", Path.home() / ".cache/.gemini/tmp"],
    pattern=r"[/\\]chats[/\\](?:[^/\\]+[/\\])?(?!logs\.)[^/\\]+\.jsonl?$",
    reader="gemini_cli",
)
PI = Agent(
    harness="pi",
    label="Pi",
    source="pi-sessions",
    roots=_pi_roots,
    pattern=r"\.jsonl$",
    reader="pi",
)
SPOOL = Agent(
    harness="tokenops",
    label="TokenOps",
    source="spool",
    roots=lambda: [paths.data_dir() / "spool"],
    pattern=r"\.jsonl$",
    reader="spool",
)
AGENTS = {agent.harness: agent for agent in (CLAUDE_CODE, CODEX, OPENCODE, GEMINI_CLI, PI)}
