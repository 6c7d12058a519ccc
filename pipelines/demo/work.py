"""Made-up work, in no agent's format. Times are epoch milliseconds."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Kind = Literal["read", "edit", "search", "shell", "agent"]


class Call(Struct):
    id: str
    kind: Kind
    arguments: dict[str, Any]  # as Claude Code spells them
    result: str
    failed: bool = False

    def spelled(self, **names: str) -> dict[str, Any]:
        return {names.get(name, name): value for name, value in self.arguments.items()}


class Turn(Struct):
    id: str
    at: int
    input: int  # the four counts are disjoint
    output: int
    cache_read: int
    cache_write: int
    reasoning: int  # part of output
    text: str
    calls: list[Call]
    windows: list[dict[str, float]] = []  # of the plan, once this turn is counted

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def weight(self) -> float:
        """What it takes from a plan's allowance."""
        return self.input + self.cache_write + self.cache_read / 20 + self.output * 5


class Prompt(Struct):
    id: str
    at: int
    text: str
    turns: list[Turn] = []
    interrupted: bool = False
    compacted: int = 0  # the size of the context that was compacted just before it
    ended: int = 0


class Session(Struct):
    agent: str
    id: str
    directory: Path
    branch: str
    model: str
    effort: str
    prompts: list[Prompt] = []
    copied: list[Prompt] = []  # a fork's history
    parent_id: str | None = None  # a subagent's

    def totals(self) -> Counter[str]:
        turns = [turn for prompt in self.prompts for turn in prompt.turns]
        return Counter(
            turns=len(turns),
            input_tokens=sum(turn.input for turn in turns),
            output_tokens=sum(turn.output for turn in turns),
            cache_read_tokens=sum(turn.cache_read for turn in turns),
            cache_write_tokens=sum(turn.cache_write for turn in turns),
            steps=sum(len(turn.calls) for turn in turns),
            instructions=0 if self.parent_id else len(self.prompts),
            marks=sum(prompt.interrupted + bool(prompt.compacted) for prompt in self.prompts),
        )
