"""The options of each report. A field is an option, and its annotation is the help."""

from dataclasses import dataclass
from typing import Annotated

from ..settings import clock
from ..settings.errors import UsageError

MOST_DAYS = 36_500


@dataclass(frozen=True, slots=True)
class NoOptions:
    pass


@dataclass(frozen=True, slots=True)
class CheckupOptions:
    days: Annotated[int, "How many days to look back."] = 7

    def window(self) -> clock.Window:
        if not 1 <= self.days <= MOST_DAYS:
            raise UsageError(f"--days is {self.days}. Give a number from 1 to {MOST_DAYS}.")
        return clock.last_days(self.days)


@dataclass(frozen=True, slots=True)
class DxOptions(CheckupOptions):
    source: Annotated[str | None, "Only this agent, such as claude-code or codex."] = None
    include_scratch: Annotated[bool, "Also grade sessions run in throwaway directories."] = False

    def __post_init__(self) -> None:
        self.harness()

    def harness(self) -> str | None:
        """The agent that `source` names, by its id or the id's first word."""
        if self.source is None:
            return None
        from ..pipelines.readers.registry import AGENTS  # too slow for --help

        for harness in AGENTS:
            if self.source.lower() in (harness, harness.partition("-")[0]):
                return harness
        raise UsageError(f"--source is {self.source!r}. Give one of: {', '.join(AGENTS)}.")
