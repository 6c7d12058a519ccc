"""The parts of a Claude Code line that are read: for usage alone, and for everything.

Fields are in the order that the client writes them, which msgspec matches fastest.
"""

from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from .rows import Count


class Details(Struct, gc=False, frozen=True):
    ephemeral_1h_input_tokens: Count | None = None
    web_search_requests: Count | None = None
    thinking_tokens: Count | None = None


class Usage(Struct, gc=False):
    """The defaults are what a response's last line spells out, so that its lines compare equal."""

    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    output_tokens: Count | None = None
    output_tokens_details: Details | None = None
    server_tool_use: Details | None = Details(web_search_requests=0)
    service_tier: str | None = None
    cache_creation: Details | None = None
    inference_geo: str | None = None
    iterations: "tuple[Usage, ...] | None" = ()
    speed: str | None = None
    type: str | None = None  # these two are an iteration's
    model: str | None = None


class Response(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    requestId: str | None = None


class Attachment(Struct, gc=False):
    type: str | None = None
    source: Any = None
    sent: Response | None = None
    came: Response | None = None


class Limit(Struct, gc=False):
    resetsAt: float | None = None


class Progress(Struct, gc=False):
    agentId: str | None = None
    message: "UsageLine | str | None" = None


class UsageLine(Struct, gc=False):
    isSidechain: bool | None = None
    cwd: str | None = None
    sessionId: str | None = None
    gitBranch: str | None = None
    agentId: str | None = None
    message: Response | None = None
    requestId: str | None = None
    requestRef: Raw = Raw()
    type: str | None = None
    data: Progress | None = None
    uuid: str | None = None
    timestamp: datetime | None = None
    effort: str | int | None = None
    isAbortedMidStream: bool | None = None
    provider: str | None = None
    credential: str | None = None
    attachment: Attachment | None = None


class Block(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    is_error: bool | None = None
    content: Raw = Raw()


class Message(Response, gc=False):
    content: str | list[Block] | None = None


class FullProgress(Struct, gc=False):
    agentId: str | None = None
    message: "Line | str | None" = None


class Note(Struct, gc=False):
    kind: str | None = None
    preTokens: Count | None = None


class Line(UsageLine, gc=False):
    message: Message | None = None  # pyright: ignore[reportIncompatibleVariableOverride]
    data: FullProgress | None = None  # pyright: ignore[reportIncompatibleVariableOverride]
    subtype: str | None = None
    isMeta: bool | None = None
    isCompactSummary: bool | None = None
    origin: Note | None = None
    compactMetadata: Note | None = None
    toolDenialKind: str | None = None
    apiError: str | None = None
    quotaLimits: Limit | None = None
