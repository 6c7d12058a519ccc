"""The tables that readers fill."""

import pandera.polars as pa
import polars as pl

from .base import Time, holds


class Scoped(pa.DataFrameModel):
    time: Time
    harness: str
    source: str
    account: str
    machine: str
    file_id: str
    reader_version: int
    session_id: str
    opened_at: Time = pa.Field(nullable=True)
    subagent_id: str = pa.Field(nullable=True)
    workflow_id: str = pa.Field(nullable=True)
    directory: str = pa.Field(nullable=True)
    branch: str = pa.Field(nullable=True)
    repository: str = pa.Field(nullable=True)
    remote: str = pa.Field(nullable=True)


class Turns(Scoped):
    """One row per billed model response."""

    turn_id: str = pa.Field(unique=True)
    response_id: str = pa.Field(nullable=True)
    execution_id: str = pa.Field(nullable=True)
    provider: str = pa.Field(nullable=True)
    route: str = pa.Field(nullable=True)
    credential: str = pa.Field(nullable=True)
    model: str = pa.Field(nullable=True)
    effort: str = pa.Field(nullable=True)
    tier: str
    region: str = pa.Field(nullable=True)
    purpose: str = pa.Field(isin=["work", "compaction", "advisor", "side"])
    input_tokens: int = pa.Field(ge=0)
    output_tokens: int = pa.Field(ge=0)
    cache_read_tokens: int = pa.Field(ge=0)
    cache_write_tokens: int = pa.Field(ge=0)
    cache_write_1h_tokens: int = pa.Field(ge=0)
    reasoning_tokens: int = pa.Field(ge=0)
    web_searches: int = pa.Field(ge=0)
    latency_ms: int = pa.Field(ge=0, nullable=True)
    partial: bool

    @pa.dataframe_check
    @classmethod
    def long_writes_are_part_of_writes(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("cache_write_1h_tokens") <= pl.col("cache_write_tokens"))

    @pa.dataframe_check
    @classmethod
    def reasoning_is_part_of_output(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("reasoning_tokens") <= pl.col("output_tokens"))


class Steps(Scoped):
    """One row per tool call, and per file of a patch."""

    step_id: str = pa.Field(unique=True)
    turn_id: str = pa.Field(nullable=True)
    tool: str
    kind: str = pa.Field(isin=["read", "edit", "shell", "search", "agent", "web", "mcp", "other"])
    call_hash: str
    sequence: int = pa.Field(ge=0)
    path: str = pa.Field(nullable=True)
    first_line: int = pa.Field(ge=0, nullable=True)
    line_count: int = pa.Field(ge=0, nullable=True)
    outcome: str = pa.Field(isin=["ok", "error", "denied"], nullable=True)
    result_bytes: int = pa.Field(ge=0, nullable=True)
    commit_hash: str = pa.Field(nullable=True)
    commits: bool
    writes: bool
    destructive: bool
    verifier: bool


class Instructions(Scoped):
    """One row per prompt that a person typed."""

    instruction_id: str = pa.Field(unique=True)
    chars: int = pa.Field(gt=0)
    words: int = pa.Field(gt=0)
    text_hash: str
    kind: str = pa.Field(isin=["lookup", "research", "edit", "deep"], nullable=True)
    rejection: bool
    regenerate: bool
    acknowledgement: bool
    continuation: bool
    directive: bool
    question: bool
    names_file: bool


class Marks(Scoped):
    """One row per compaction, interrupt or limit hit."""

    mark_id: str = pa.Field(unique=True)
    kind: str = pa.Field(isin=["compaction", "interrupt", "limit"])
    tokens_before: int = pa.Field(ge=0, nullable=True)
    resets_at: Time = pa.Field(nullable=True)


class Readings(Scoped):
    """One row per vendor figure at one time."""

    reading_id: str = pa.Field(unique=True)
    provider: str
    kind: str
    series: str
    used_percent: float = pa.Field(ge=0, nullable=True)
    window_minutes: int = pa.Field(ge=0, nullable=True)
    resets_at: Time = pa.Field(nullable=True)
    plan: str = pa.Field(nullable=True)
    amount_usd: float = pa.Field(ge=0, nullable=True)
    limit_usd: float = pa.Field(ge=0, nullable=True)
    polled_at: Time = pa.Field(nullable=True)
    blocked: bool = pa.Field(nullable=True)
    amount: float = pa.Field(nullable=True)
    amount_limit: float = pa.Field(gt=0, nullable=True)
    unit: str = pa.Field(nullable=True)
    period: str = pa.Field(nullable=True)
    model: str = pa.Field(nullable=True)
    input_tokens: int = pa.Field(ge=0, nullable=True)
    output_tokens: int = pa.Field(ge=0, nullable=True)
    cache_read_tokens: int = pa.Field(ge=0, nullable=True)
    cache_write_tokens: int = pa.Field(ge=0, nullable=True)


class Events(Scoped):
    """One row per thing that TokenOps did or noticed."""

    event_id: str = pa.Field(unique=True)
    kind: str
    target: str
    actor: str = pa.Field(nullable=True)
    detail: str = pa.Field(str_startswith="{")


class Decisions(Scoped):
    """One row per thing that the coach or a guard advised, did, or would have done."""

    decision_id: str = pa.Field(unique=True)
    kind: str
    stage: str = pa.Field(isin=["shadow", "advise", "act"])
    evidence: str = pa.Field(str_startswith="{")
    tokens: int = pa.Field(ge=0, nullable=True)
    model: str = pa.Field(nullable=True)
    advised_model: str = pa.Field(nullable=True)
    work_kind: str = pa.Field(nullable=True)


class AuditLog(Events):
    actor: str


class SourceRows(pa.DataFrameModel):
    source: str = pa.Field(unique=True)
    rows: int = pa.Field(gt=0)


class SourceTurns(pa.DataFrameModel):
    source: str = pa.Field(unique=True)
    turns: int = pa.Field(gt=0)
    last_turn_at: Time


class EventCounts(pa.DataFrameModel):
    kind: str = pa.Field(unique=True)
    count: int = pa.Field(gt=0)
    last_at: Time
