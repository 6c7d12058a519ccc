"""Typed prompts as `instructions`. The text is classified here, and never put in a row."""

import re

from .rows import Instruction, Rows

# Clients write these in the user's name.
INJECTED = re.compile(
    r"<(?:task-notification|command-(?:name|message|args)|system-reminder|local-command-"
    r"|bash-(?:input|stdout|stderr)|session_context|state_snapshot|environment_context"
    r"|user_instructions|user-prompt-submit-hook|hook_prompt|teammate-message)"
    r"|\[request interrupted|this session is being continued from a previous conversation"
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
ANYWHERE = {kind: re.compile(rf"\b(?:{MARKERS[kind]})\b") for kind in ("deep", "research")}
REJECTION = re.compile(
    r"\b(?:no,|(?:no that|nope|wrong|incorrect|try again|that's not|not what i|revert|undo|redo"
    r"|still broken|doesn't work)\b)"
)
REGENERATE = re.compile(
    r"\b(?:try again|do it again|do it differently|redo|nope|wrong|incorrect|not what i wanted"
    r"|not right)\b"
)
ACKNOWLEDGEMENT = re.compile(
    "yes|no|ok|okay|continue|go|proceed|sure|yes please|do it|go ahead|keep going"
)
CONTINUATION = re.compile(
    "yes|ok|okay|continue|go|go on|proceed|sure|next|do it|go ahead|keep going"
)
DIRECTIVE = re.compile("fix it|fix all|fix them|do it|go|merge it|ship it")
FILE_NAME = re.compile(r"\w\.[a-z]\w{0,4}\b|\w/\w")
SCANNED_CHARS = 2000  # past this a prompt is pasted material, whose words are not the person's


def add_prompt(rows: Rows, prompt_id: str, at: int, scope: int, text: str) -> None:
    text = text.strip()
    said = text[:SCANNED_CHARS].lower().replace("’", "'")
    if not rows.activity or not text or INJECTED.match(said):
        return
    whole = said.rstrip(".! ")
    rejection = REJECTION.search(said) is not None
    instruction = Instruction(
        prompt_id,
        at,
        scope,
        chars=len(text),
        words=len(text.split()),
        text_hash=rows.keyed_hash(text.lower().encode()),
        kind="deep" if rejection else _kind_of_work(said),
        rejection=rejection,
        regenerate=REGENERATE.search(said) is not None,
        acknowledgement=ACKNOWLEDGEMENT.fullmatch(whole) is not None,
        continuation=CONTINUATION.fullmatch(whole) is not None,
        directive=DIRECTIVE.fullmatch(whole) is not None,
        question="?" in said,
        names_file=FILE_NAME.search(said) is not None,
    )
    rows.instructions.setdefault(prompt_id, instruction)
    if rows.on_prompt:
        rows.on_prompt(instruction, text)


def _kind_of_work(said: str) -> str | None:
    """None when the prompt does not say: the work is then of the kind before it."""
    if opening := OPENING.match(said):
        return KIND_OF_MARKER[opening[1]]
    return next((kind for kind, marker in ANYWHERE.items() if marker.search(said)), None)
