"""The parts of a Codex rollout's lines that are read: for usage alone, and for everything."""

from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from .rows import Count


class Usage(Struct, gc=False, frozen=True):
    input_tokens: Count = 0  # includes both cache counts
    output_tokens: Count = 0
    cached_input_tokens: Count | None = 0
    cache_write_input_tokens: Count | None = 0
    reasoning_output_tokens: Count | None = 0
    total_tokens: Count | None = 0


class Info(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Window(Struct, gc=False):
    used_percent: float | None = None
    window_minutes: Count | None = None
    resets_at: float | datetime | None = None
    resets_in_seconds: Count | None = None


class Limits(Struct, gc=False):
    limit_id: str | None = None
    plan_type: str | None = None
    primary: Window | None = None
    secondary: Window | None = None


class Detail(Struct, gc=False):
    branch: str | None = None
    service_tier: str | None = None


class Payload(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    source: Any = None
    subagent_history_start_ordinal: Count | None = None
    history_mode: str | None = None
    model_provider: str | None = None
    git: Detail | None = None
    cwd: str | None = None
    model: str | None = None
    effort: str | None = None
    thread_settings: Detail | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None
    usage: Usage | None = None
    info: Info | None = None
    rate_limits: Limits | None = None


class UsageLine(Struct, gc=False):
    type: str | None = None
    timestamp: datetime | None = None
    ordinal: int | None = None
    payload: Payload | None = None


class Item(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    kind: Any = None
    status: str | None = None
    content: Any = None
    command: Any = None
    cwd: str | None = None
    exit_code: int | None = None
    changes: Any = None
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    query: Any = None
    aggregated_output: Raw = Raw()
    result: Raw = Raw()


class FullPayload(Payload, gc=False):
    item: Item | None = None
    message: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    output: Raw = Raw()
    reason: Any = None
    error: Any = None


class Line(UsageLine, gc=False):
    payload: FullPayload | None = None  # pyright: ignore[reportIncompatibleVariableOverride]
