"""The options of `checkup` and `dx`."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ..options import MOST_DAYS, check_count


def idle_gap_of(given: str) -> timedelta:
    from ...settings.periods import duration

    if not (length := duration(given.strip())):
        raise UsageError(f"--idle-gap is {given!r}. Give a length such as 10m or 1h.")
    return length


@dataclass(frozen=True, slots=True)
class CheckupOptions:
    days: Annotated[int, "How many days to look back."] = 7

    def window(self) -> clock.Window:
        check_count("--days", self.days, MOST_DAYS)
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
        from ...pipelines.readers.known import AGENTS

        for harness in AGENTS:
            if self.source.lower() in (harness, harness.partition("-")[0]):
                return harness
        raise UsageError(f"--source is {self.source!r}. Give one of: {', '.join(AGENTS)}.")
