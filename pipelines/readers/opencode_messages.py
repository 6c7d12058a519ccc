"""opencode's messages as rows. Its three stores hold them in two shapes, read here as one."""

from typing import Any, NamedTuple

from msgspec import Struct

from .prompts import add_prompt
from .rows import Count, Mark, Millis, Rows, Turn, content_id
from .tools import add_call, finish

OUTCOMES = {"completed": "ok", "error": "error"}


class Session(NamedTuple):
    id: str
    parent_id: str | None = None
    directory: str | None = None
    created: int | None = None


class Times(Struct, gc=False, frozen=True):
    created: Millis | None = None
    completed: Millis | None = None


class Cache(Struct, gc=False, frozen=True):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    total: Count | None = None
    cache: Cache = Cache()


class Model(Struct, gc=False):
    id: str | None = None
    providerID: str | None = None
    variant: str | None = None


class Place(Struct, gc=False):
    cwd: str | None = None


class Failure(Struct, gc=False):
    name: str | None = None
    type: str | None = None


class Message(Struct, gc=False):
    time: Times = Times()
    id: str | None = None
    role: str | None = None
    sessionID: str | None = None
    modelID: str | None = None
    providerID: str | None = None
    variant: str | None = None
    model: Model | None = None
    path: Place | None = None
    tokens: Tokens | None = None
    summary: Any = None
    error: Failure | str | None = None


class State(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: str = ""
    content: "list[Part]" = []
    metadata: Any = None


class Part(Struct, gc=False):
    type: str | None = None
    text: str = ""
    synthetic: bool | None = None
    tool: str | None = None
    name: str | None = None
    state: State | None = None


class Body(Struct, gc=False):
    """The parts of a 2.x message, which keeps them in its own row."""

    text: str = ""
    content: list[Part] = []


def add_message(
    rows: Rows,
    message: Message,
    at: int,
    parts: list[Part],
    session: Session,
    root_id: str,
    *,
    split_reasoning: bool,
) -> None:
    """A fork copies messages under new ids, so every id here is made from times and counts."""
    directory = (message.path.cwd if message.path else None) or session.directory
    subagent = session.id if session.parent_id else None
    scope = rows.scope(root_id, session.created, directory, None, subagent)
    if message.role == "compaction" or message.summary is True:
        rows.add_mark(Mark(content_id("compaction", at), at, scope, "compaction"))
    if message.role == "user" and not subagent:
        typed = (part.text for part in parts if part.type == "text" and not part.synthetic)
        text = "\n".join(typed).strip()
        if text.startswith('"') and text.endswith('"'):  # `opencode run` quotes its argument
            text = text[1:-1]
        add_prompt(rows, content_id("prompt", at, len(text)), at, scope, text)
    if message.role not in ("assistant", "compaction"):
        return
    turn = _turn(message, at, scope, split_reasoning)
    rows.add_turn(turn)
    if rows.on_reply and turn.purpose == "work":
        rows.on_reply(turn.id, at, scope, "\n".join(p.text for p in parts if p.type == "text"))
    if turn.partial:
        rows.add_mark(Mark(content_id("interrupt", at), at, scope, "interrupt"))
    turn_id = turn.id if turn.id in rows.turns else None  # its counts, and so its id, come last
    calls = [(part.tool or part.name, part.state) for part in parts if part.type == "tool"]
    for number, (tool, state) in enumerate(calls):
        if tool and state:
            step_id = content_id("call", at, turn.model, number, tool)
            steps = add_call(rows, step_id, at, scope, turn_id, tool, state.input, directory)
            failed = isinstance(state.metadata, dict) and state.metadata.get("exit")
            if outcome := "error" if failed else OUTCOMES.get(state.status):
                result = state.output or "".join(part.text for part in state.content)
                finish(steps, outcome, result.encode())


def _turn(message: Message, at: int, scope: int, split_reasoning: bool) -> Turn:
    tokens, completed = message.tokens or Tokens(), message.time.completed
    model = message.model or Model(message.modelID, message.providerID, message.variant)
    counts = (tokens.input, tokens.output, tokens.cache.read, tokens.cache.write)
    if tokens.total is not None:
        split_reasoning = tokens.total != sum(counts)
    # Reasoning larger than the output cannot be inside it, whatever the store's habit.
    apart = split_reasoning or tokens.reasoning > tokens.output
    error = (message.error.name or message.error.type) if isinstance(message.error, Failure) else ""
    return Turn(
        content_id(at, model.providerID, model.id, counts, tokens.reasoning),
        at,
        scope,
        tokens.input,
        tokens.output + tokens.reasoning * apart,
        tokens.cache.read,
        tokens.cache.write,
        model.id,
        model.providerID,
        effort=None if model.variant == "default" else model.variant,
        reasoning_tokens=tokens.reasoning,
        purpose="compaction" if message.summary is True or message.role == "compaction" else "work",
        latency_ms=max(0, completed - at) if completed else None,
        partial="abort" in (error or "").lower(),
    )
