"""The four hooks, and the events at which each client runs them."""

from typing import Any, NamedTuple

COACH, READ_GUARD, ROUTE_GUARD, BOUNDARY = "coach", "read-guard", "route-guard", "boundary"
COMMANDS = {
    COACH: "coach-hook",
    READ_GUARD: "read-guard",
    ROUTE_GUARD: "route-guard",
    BOUNDARY: "boundary-guard",
}
HOOKS = tuple(COMMANDS)
TIMEOUT_SECONDS = 10

# Client, hook, event, and the tools or sources that it is limited to.
EVENTS: dict[str, dict[str, dict[str, str | None]]] = {
    "claude-code": {
        COACH: {"Stop": None, "SessionStart": "fork"},
        READ_GUARD: {
            "PreToolUse": "Read",
            "PostToolUse": "Read",
            "PreCompact": None,
            "SessionStart": None,
        },
        ROUTE_GUARD: {"UserPromptSubmit": None, "PreToolUse": "Agent|Task", "SessionStart": None},
        BOUNDARY: {"PreToolUse": "*"},
    },
    "codex": {
        COACH: {"Stop": None},
        READ_GUARD: {"PreToolUse": "Bash", "PostToolUse": "Bash", "PreCompact": None},
        ROUTE_GUARD: {"UserPromptSubmit": None},
        BOUNDARY: {"PreToolUse": None},
    },
    "cursor": {
        COACH: {"stop": None},
        ROUTE_GUARD: {"beforeSubmitPrompt": None},
        BOUNDARY: {"preToolUse": None},
    },
    "opencode": {
        COACH: {"session.idle": None},
        READ_GUARD: {"tool.execute.before": "read", "tool.execute.after": "read"},
        ROUTE_GUARD: {"chat.message": None},
        BOUNDARY: {"tool.execute.before": None},
    },
}
# Why a hook is not installed. One that also has events is installed with `shell_reads`.
REFUSALS = {
    ("codex", READ_GUARD): "Codex has no file-read tool: it reads through its shell. "
    "Add --shell-reads to guard a plain `cat FILE`, which runs the guard at every command.",
    ("cursor", READ_GUARD): "Cursor's beforeReadFile serves only to observe: it cannot tell the "
    "model why a read was declined, or whether an earlier one arrived.",
}
TOASTS = "Advice is a toast in opencode 1. opencode 2 lets a plugin show none, so it is recorded."
# What a client does not let an installed hook do.
LIMITS = {
    ("cursor", COACH): "In Cursor the coach records each turn's usage, but cannot show a tip.",
    ("opencode", COACH): TOASTS,
    ("opencode", ROUTE_GUARD): TOASTS,
}


class Entry(NamedTuple):
    """One hook at one event, as a client's files have it."""

    hook: str
    event: str
    program: str
    budget: float | None = None
    trusted: bool | None = None  # only Codex asks


def arguments(hook: str, client: str, budget: float | None) -> list[str]:
    own = ["--budget", f"{budget:.10g}"] if budget and hook == COACH else []
    return [COMMANDS[hook], "--client", client, *own]


def budget_in(words: list[Any]) -> float | None:
    try:
        return float(words[words.index("--budget") + 1])
    except (ValueError, IndexError, TypeError):
        return None
