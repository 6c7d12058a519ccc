"""The options of `story`, `coach prompts` and `coach replies`."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ...settings.thresholds.story import IDLE_MINUTES
from ..options import Until, check_rows
from .options import DxOptions, idle_gap_of

READERS = ("me", "agent", "report", "handoff")
IncludeScratch = Annotated[bool, "Also read sessions run in throwaway directories."]


@dataclass(frozen=True, slots=True)
class StoryOptions(DxOptions):
    include_scratch: IncludeScratch = False
    limit: Annotated[int, "How many of the newest tasks to tell, 0 for all."] = 10
    idle_gap: Annotated[str, "A longer pause starts a new task."] = f"{IDLE_MINUTES}m"
    for_: Annotated[str, f"Who will read it: {', '.join(READERS)}."] = "me"

    def __post_init__(self) -> None:
        if self.reader() not in READERS:
            raise UsageError(f"--for is {self.for_!r}. Give one of: {', '.join(READERS)}.")
        check_rows("--limit", self.limit)
        self.harness()
        self.gap()

    def reader(self) -> str:
        return self.for_.strip().lower()

    def gap(self) -> timedelta:
        return idle_gap_of(self.idle_gap)


@dataclass(frozen=True, slots=True)
class WordingOptions:
    since: Annotated[str | None, "Start, such as 30d, 2026-03-15 or all. Default: 7d."] = None
    until: Until = None
    session_id: Annotated[str | None, "Only this session: its id, or the start of it."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of

        if (given := self.session_id) is not None and not (given.strip() and given.isprintable()):
            raise UsageError(f"--session-id is {given!r}. Give an id, or the start of one.")
        return window_of(self.since, self.until, default="all" if given else "7d")

    def session_prefix(self) -> str:
        return (self.session_id or "").strip()


@dataclass(frozen=True, slots=True)
class PromptsOptions(WordingOptions):
    include_scratch: IncludeScratch = False


@dataclass(frozen=True, slots=True)
class RepliesOptions(WordingOptions):
    limit: Annotated[int, "How many of the wordiest sessions to list, 0 for all."] = 10

    def __post_init__(self) -> None:
        check_rows("--limit", self.limit)
