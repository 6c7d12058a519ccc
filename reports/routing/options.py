"""The options of the routing reports, and of the actions that change routing."""

import shlex
from dataclasses import dataclass
from typing import Annotated, Literal

from ...settings import clock
from ...settings.errors import UsageError
from ..action_options import command_line
from ..options import check_rows

Provider = Annotated[str, "Who serves the model, such as anthropic."]
Answer = Literal["approve", "deny"]


@dataclass(frozen=True, slots=True)
class RuleOptions:
    since: Annotated[str, "Start of the history to replay, such as 7d or 2026-03-15."] = "30d"
    until: Annotated[str | None, "End. A date is included. Default: now."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, self.until)


@dataclass(frozen=True, slots=True)
class OptimizationOptions(RuleOptions):
    since: Annotated[str, "Start, such as 24h or 2026-03-15."] = "7d"
    workflow_id: Annotated[str | None, "Only this workflow."] = None
    agent_id: Annotated[str | None, "Only this agent."] = None
    limit: Annotated[int, "How many of the newest to list, 0 for all."] = 50

    def __post_init__(self) -> None:
        check_rows("--limit", self.limit)


@dataclass(frozen=True, slots=True)
class RuleChange:
    provider: Provider
    from_model: Annotated[str, "The model asked for. A last * matches any ending."]
    to_model: Annotated[str | None, "The model to use instead."] = None
    quality: Annotated[float | None, "Confidence that it does as well, above 0 and up to 1."] = None
    fallbacks: Annotated[list[str] | None, "Models to try if it is unavailable."] = None
    delete: Annotated[bool, "Remove the rule."] = False

    def __post_init__(self) -> None:
        if self.delete == (self.to_model is not None):
            raise UsageError("Give to_model or delete, and not both.")
        if self.quality is not None and not 0 < self.quality <= 1:
            raise UsageError(f"--quality is {self.quality:g}. Give more than 0, and at most 1.")

    def command(self) -> str:
        if self.to_model is None:
            return command_line("routing", "rule", "unset", self.provider, self.from_model)
        words = "routing", "rule", "set", self.provider, self.from_model, self.to_model
        fallbacks = (f"--fallback {shlex.quote(each)}" for each in self.fallbacks or ())
        return " ".join((command_line(*words, quality=self.quality), *fallbacks))


@dataclass(frozen=True, slots=True)
class CeilingChange:
    provider: Provider
    model: Annotated[str | None, "The dearest model that a route may go to."] = None
    clear: Annotated[bool, "Remove the ceiling."] = False

    def __post_init__(self) -> None:
        if self.clear == (self.model is not None):
            raise UsageError("Give model or clear, and not both.")

    def command(self) -> str:
        if self.model is None:
            return command_line("preferred-model", "unset", self.provider)
        return command_line("preferred-model", "set", self.provider, self.model)


@dataclass(frozen=True, slots=True)
class ProposalAnswer:
    key: Annotated[str, "The proposal's key: provider|from_model|to_model."]
    decision: Annotated[Answer, "The user's answer."]

    def command(self) -> str:
        return command_line("routing", "decide", self.key, self.decision)
