"""How wordy the agent's replies are, session by session."""

from dataclasses import dataclass
from datetime import datetime

from ...settings.clock import Window
from ..answer import Context
from .story_options import RepliesOptions


@dataclass(frozen=True, slots=True)
class Style:
    """Words are those outside code fences. A share of none is None."""

    replies: int
    words: int
    article_pct: float | None
    filler_pct: float | None
    mean_word_letters: float | None
    code_pct: float | None


@dataclass(frozen=True, slots=True)
class Session(Style):
    session_id: str
    harness: str
    last_reply_at: datetime
    caveman_likely: bool | None  # None with too few replies, or when they are not English
    estimated_tokens_saved: int | None


@dataclass(frozen=True, slots=True)
class Total(Style):
    sessions: int
    judged_sessions: int
    caveman_sessions: int
    estimated_tokens_saved: int
    gone_sessions: int  # with stored turns and no transcript: in none of these figures


@dataclass(frozen=True, slots=True)
class Replies:
    window: Window
    session_id: str | None
    total: Total
    sessions: list[Session]  # wordiest first
    transcripts: int  # of any agent and age
    warnings: list[str]
    demo: bool


def build(options: RepliesOptions, context: Context) -> Replies:
    run = context.run.varied(session_prefix=options.session_prefix())
    run.keep("replies", "reply_sessions")
    return Replies(
        run.window,
        options.session_prefix() or None,
        run.rows("reply_total", Total)[0],
        run.rows("reply_sessions", Session)[: options.limit or None],
        context.files,
        context.warnings,
        context.demo,
    )
