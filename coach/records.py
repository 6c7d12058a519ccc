"""The small records that the coach's policy works on. Times are epoch seconds, unless marked."""

from typing import Any

from msgspec import Struct

BUDGET, QUOTA, COMPACT, LIMIT = "budget_tip", "quota_tip", "compact_tip", "limit_tip"
STATUS_LINE = "status_line"
NEVER = 2.0**33


class Session(Struct, frozen=True, kw_only=True):
    """A session at the end of a turn."""

    client: str
    id: str
    usd: float | None  # None while no turn has a price
    turns: int  # model responses
    unpriced_turns: int = 0
    turn_ends: int = 0
    budget_usd: float
    budget_source: str
    model: str | None = None
    context: int | None = None
    opening_context: int = 0  # instructions and tools, which a compaction keeps
    cache_read_rate: float | None = None
    line: int | None = None  # the context to compact at
    turns_above: int = 0
    below_at: int = 0  # milliseconds: the last response under the line
    last_at: int = 0  # milliseconds: the last response
    mute: bool = False  # opencode 2 lets a plugin show nothing


class Window(Struct, frozen=True):
    """A plan's rate-limit window."""

    provider: str
    series: str  # with the account, where that is known
    minutes: int | None  # None for a gateway's spend limit
    used_percent: float
    resets_at: float


class Limit(Struct, frozen=True):
    """A window of a configured budget that is at or past a threshold."""

    name: str
    window: str
    state: str
    used_percent: float
    resets_at: float


class Tip(Struct, frozen=True, kw_only=True):
    """Something that could be said. It is given once for its key, until `until`."""

    kind: str
    key: str
    about: str  # ends "the tip …"
    words: str
    short: str  # for the status line
    evidence: dict[str, Any]
    until: float = NEVER
    urgent: bool = False  # work is about to stop: never held, and kept when quiet
    repeat: bool = False  # only for the status line, once an urgent one of its kind was given


class Given(Struct, kw_only=True, omit_defaults=True):
    """A tip that was said, posted or recorded in shadow, and what came of it."""

    id: str
    kind: str
    key: str
    about: str
    short: str  # empty for model advice, which the status line does not show
    client: str
    session: str
    at: float
    until: float = NEVER
    urgent: bool = False
    delivery: str | None = None
    model: str | None = None
    context: int | None = None
    last_at: int = 0  # milliseconds: the last response before it
    turn_ends: int = 0
    active_at: float = 0  # the session's latest turn end
    outcome: str | None = None  # followed, ignored, or unseen, which counts as neither
    answer: str | None = None

    @property
    def is_open(self) -> bool:
        return not (self.outcome or self.answer)


class Journal(Struct):
    """Every session's recent tips, oldest first."""

    tips: list[Given] = []
    snoozed: dict[str, float] = {}  # by kind, until when
    refreshed_at: float = 0


class Rules(Struct, frozen=True):
    """The snapshot's `coach` key."""

    powers: dict[str, str]
    verbosity: str = "normal"
    holdout: int = 0
    min_interval: float = 0
    max_per_session: int = 0
    max_per_day: int = -1
    compact_at: list[tuple[str, int]] = []
