"""The kind of work that a prompt asks for, from its words."""

import re

# Clients write these in the user's name.
INJECTED = (
    *("<task-notification", "<command-name", "<command-message", "<command-args"),
    *("<system-reminder", "<local-command-", "<bash-input", "<bash-stdout", "<bash-stderr"),
    *("<session_context", "<state_snapshot", "<environment_context", "<user_instructions"),
    *("<user-prompt-submit-hook", "<hook_prompt", "<teammate-message", "[request interrupted"),
    "this session is being continued from a previous conversation",
)
MARKERS = {
    "lookup": "what is|what does|what's|where is|where does|where's|which|show|list|find|grep|read"
    "|print|cat|look up|check if|check whether",
    "research": "research|investigate|look into|compare|evaluate|summarize|summarise|explain how"
    "|explain why|how does|why does|survey|review the",
    "edit": "add|fix|change|update|rename|implement|write|remove|delete|move|extract|inline|bump"
    "|wire",
    "deep": "refactor|redesign|architect|debug|diagnose|root cause|design|decide|choose between"
    "|trade-off|figure out why",
}
KIND_OF_MARKER = {marker: kind for kind, some in MARKERS.items() for marker in some.split("|")}
OPENING = re.compile(
    r"(?:(?:please|now|can you|could you),? ){0,3}"
    rf"({'|'.join(sorted(KIND_OF_MARKER, key=len, reverse=True))})\b"
)
ANYWHERE = {kind: MARKERS[kind].split("|") for kind in ("deep", "research")}
REJECTION = re.compile(
    r"\b(?:no,|(?:no that|nope|wrong|incorrect|try again|that's not|not what i|revert|undo|redo"
    r"|still broken|doesn't work)\b)"
)
SCANNED_CHARS = 2000  # past this a prompt is pasted material, whose words are not the person's


def typed(text: str) -> str:
    """The words to judge, in lower case. Empty for text that no person typed."""
    said = text.strip()[:SCANNED_CHARS].lower().replace("’", "'")
    return "" if said.startswith(INJECTED) else said


def kind_of_work(said: str) -> str | None:
    """None when the prompt does not say: the work is then of the kind before it."""
    if REJECTION.search(said):
        return "deep"
    if opening := OPENING.match(said):
        return KIND_OF_MARKER[opening[1]]
    for kind, markers in ANYWHERE.items():
        # The plain search spares most prompts a pattern, which is slow to compile and to run.
        if any(map(said.__contains__, markers)) and re.search(rf"\b(?:{MARKERS[kind]})\b", said):
            return kind
    return None
