"""The rows that readers produce, and the collector they put them in.

Times are epoch milliseconds. The tables' Polars schemas are derived from these classes.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from ...settings.notes import blake2b, digest

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = 2**43  # in the year 2248
Millis = Annotated[int, Meta(ge=0, lt=END_OF_TIME)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


class Scope(NamedTuple):
    """Where something happened. Thousands of rows share one, so a row holds only its index."""

    harness: str
    source: str
    account: str
    file_id: str
    reader_version: int
    session_id: str
    opened_at: Millis | None  # of the file or session: a copy's is later than its original's
    directory: str | None
    branch: str | None
    subagent_id: str | None
    workflow_id: str | None


class Row(Struct, gc=False):
    id: str
    at: Millis
    scope: int


class Turn(Row, gc=False):
    """One billed model response. The four token counts are disjoint."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    model: str | None
    provider: str | None  # who bills it, where the transcript says
    response_id: str | None = None
    effort: str | None = None
    route: str | None = None  # the endpoint, when it is not the provider's own
    credential: str | None = None
    cache_write_1h_tokens: int = 0  # part of cache_write_tokens
    reasoning_tokens: int = 0  # part of output_tokens
    web_searches: int = 0
    tier: str = "standard"
    region: str | None = None
    purpose: str = "work"
    latency_ms: int | None = None
    partial: bool = False
    execution_id: str | None = None


class Step(Row, gc=False):
    """One tool call. A patch is one step for each file it changes."""

    turn_id: str | None
    tool: str
    kind: str
    call_hash: str
    sequence: int = 0  # among the calls of one moment
    path: str | None = None
    first_line: int | None = None
    line_count: int | None = None
    outcome: str | None = None
    result_bytes: int | None = None
    commit_hash: str | None = None
    commits: bool = False
    writes: bool = False
    destructive: bool = False
    verifier: bool = False


class Instruction(Row, gc=False):
    """One prompt that a person typed, without its text."""

    chars: int
    words: int
    text_hash: str
    kind: str | None
    rejection: bool
    regenerate: bool
    acknowledgement: bool
    continuation: bool
    directive: bool
    question: bool
    names_file: bool


class Mark(Row, gc=False):
    """One moment in a session."""

    kind: Literal["compaction", "interrupt", "limit"]
    tokens_before: int | None = None
    resets_at: Millis | None = None


class Reading(Row, gc=False):
    """One vendor figure at one time."""

    provider: str
    kind: str
    series: str  # a vendor may meter several limits of one length
    used_percent: float | None = None
    window_minutes: int | None = None
    resets_at: Millis | None = None
    plan: str | None = None
    amount_usd: float | None = None  # spent against `limit_usd`
    limit_usd: float | None = None
    polled_at: Millis | None = None  # this and the rest are of a vendor that was asked
    blocked: bool | None = None
    amount: float | None = None  # a balance, spend or count, in `unit`
    amount_limit: float | None = None
    unit: str | None = None
    period: str | None = None
    model: str | None = None  # this and the tokens are of a bucket, which begins at `at`
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


class Event(Row, gc=False):
    """One thing that TokenOps did or noticed. With an actor it is a change, and is audited."""

    kind: str
    target: str
    actor: str | None = None
    detail: str = "{}"  # JSON


class Decision(Row, gc=False):
    """One thing that the coach or a guard advised, did, or would have done."""

    kind: str
    stage: Literal["shadow", "advise", "act"]
    evidence: str = "{}"  # JSON
    tokens: Count | None = None  # at stake
    model: str | None = None  # in use
    advised_model: str | None = None
    work_kind: str | None = None  # of the instructions that the advice is for


TABLES: dict[str, type[Row]] = {
    "turns": Turn,
    "steps": Step,
    "instructions": Instruction,
    "marks": Mark,
    "readings": Reading,
    "events": Event,
    "decisions": Decision,
}
LAKE_TABLES = (*TABLES, "commits", "placements")  # the last two come from repositories
USAGE_TABLES = ("turns", "readings", "events", "decisions")


class Rows:
    """What a batch of files has yielded, by id, and the file now being read."""

    def __init__(self, *, activity: bool, key: bytes, since: int = 0) -> None:
        self.activity = activity  # whether to read more than USAGE_TABLES
        self.since = since  # rows before this time are not needed
        self._hash = blake2b(digest_size=8, key=key)
        self.on_prompt: Callable[[Instruction, str], None] | None = None  # is shown the text
        self.on_reply: Callable[[str, int, int, str], None] | None = None  # id, time, scope, text
        self.turns: dict[str, Turn] = {}
        self.steps: dict[str, Step] = {}
        self.instructions: dict[str, Instruction] = {}
        self.marks: dict[str, Mark] = {}
        self.readings: dict[str, Reading] = {}
        self.events: dict[str, Event] = {}
        self.decisions: dict[str, Decision] = {}
        self.scopes: dict[tuple[Any, ...], int] = {}
        self.memo: dict[Any, Any] = {}  # look-ups that the files of a batch share
        self.origin: tuple[str, str, str, str, int] = ("", "", "", "", 0)  # how its scopes begin
        self.path = self.root = ""
        self.damaged = self.oversized = 0
        self.most_bytes: int | None = None  # a read of lines pauses past this many
        self.paused = False

    def scope(
        self,
        session_id: str,
        opened_at: int | None,
        directory: str | None,
        branch: str | None = None,
        subagent_id: str | None = None,
        workflow_id: str | None = None,
    ) -> int:
        key = (self.origin, session_id, opened_at, directory, branch, subagent_id, workflow_id)
        return self.scopes.setdefault(key, len(self.scopes))

    def add_turn(self, turn: Turn) -> None:
        """Keep the largest output of each response, at the time it was first seen."""
        if not (
            turn.input_tokens
            or turn.output_tokens
            or turn.cache_read_tokens
            or turn.cache_write_tokens
        ):
            return
        known = self.turns.setdefault(turn.id, turn)
        if known is turn:
            return
        turn.at = known.at = min(turn.at, known.at)
        if turn.output_tokens > known.output_tokens or (
            turn.partial and turn.output_tokens == known.output_tokens  # only a last line says so
        ):
            self.turns[turn.id] = turn

    def add_mark(self, mark: Mark) -> None:
        if self.activity:
            self.marks.setdefault(mark.id, mark)

    def keyed_hash(self, data: bytes) -> str:
        """Equal for equal text, and useless for guessing the text without the key."""
        keyed = self._hash.copy()
        keyed.update(data)
        return keyed.hexdigest()

    def drain(self, table: str) -> list[Row]:
        """Take the table's rows. Done after each file, so copies meet only in the frames."""
        found: dict[str, Row] = getattr(self, table)
        setattr(self, table, {})
        return list(found.values())


def millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def time_of(moment: datetime | None) -> int | None:
    """A line's time, or None if it has none that can be true. Agents write UTC."""
    if moment is None:
        return None
    age = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH  # beats timestamp()
    at = age.days * 86_400_000 + age.seconds * 1000 + age.microseconds // 1000
    return at if 0 <= at < END_OF_TIME else None


def from_seconds(epoch: float | None) -> int | None:
    """Epoch seconds as milliseconds, or None for a value that is no time of ours."""
    return round(epoch * 1000) if epoch and 0 < epoch < 2**33 else None


content_id = digest  # an id for something that has none of its own


def response_key(response_id: str, uncached: int, read: int, written: int) -> str:
    """A turn's id. Some gateways give every response one id, so the prompt's size is part of it."""
    return f"{response_id}:{uncached}:{read}:{written}"
