"""The options of each action. A field is a parameter, and its annotation is the help."""

import shlex
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from ..settings.errors import Refused, UsageError
from ..settings.outcomes import Result
from ..settings.sections.budgets import Basis, Mode, Period, Require

Execution = Annotated[str, "Your name for the piece of work."]
Decision = Annotated[str | None, "The decision that this judges."]
SESSION = "The session that did the work, or the start of its id."


def command_line(*words: str, **options: Any) -> str:
    """The `tokenops` command with these options. None and False are left out."""
    line = ["tokenops", *words]
    for name, value in options.items():
        if value is not None and value is not False:
            flag = f"--{name.replace('_', '-')}"
            line += [flag] if value is True else [flag, as_text(value)]
    return shlex.join(line)


def as_text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


@dataclass(frozen=True, slots=True)
class PlanChange:
    provider: Annotated[str, "Who bills it, such as anthropic."]
    plan: Annotated[str | None, "An id from the plan catalog."] = None
    spend_limit_usd: Annotated[float | None, "The account's cap. It can only be lowered."] = None
    limit_window: Annotated[Period | None, "How often the cap resets."] = None
    rate_factor: Annotated[float | None, "Billed money over list price: 0.8 is 20% off."] = None
    price: Annotated[float | None, "What you pay a month, with tax."] = None
    currency: Annotated[str | None, "The currency of the price."] = None
    since: Annotated[str | None, "When it began. Default: now; for a first plan, all."] = None
    account: Annotated[str | None, "Only this account: its id, or the start of it."] = None
    clear: Annotated[bool, "End the plan in force."] = False

    def __post_init__(self) -> None:
        if self.clear == (self.plan is not None):
            raise UsageError("Give plan or clear, and not both.")

    def command(self) -> str:
        if self.plan is None:
            return command_line("plan", "unset", self.provider, account=self.account)
        terms = {k: v for k, v in asdict(self).items() if k not in ("provider", "plan")}
        terms["spend_limit"] = terms.pop("spend_limit_usd")
        return command_line("plan", "set", self.provider, self.plan, **terms)


@dataclass(frozen=True, slots=True)
class BudgetChange:
    name: Annotated[str, "The budget's name."]
    window: Annotated[Period | None, "The period (default monthly), or the one to change."] = None
    limit_usd: Annotated[float | None, "The limit in dollars."] = None
    limit_tokens: Annotated[int | None, "The limit in tokens, cached ones included."] = None
    basis: Annotated[Basis | None, "Money billed (the default), API value or tokens."] = None
    warn_at: Annotated[float | None, "Warn at this share (default 0.75)."] = None
    crit_at: Annotated[float | None, "Alert at this share (default 0.95)."] = None
    workflow_id: Annotated[str | None, "Count only this workflow."] = None
    agent_id: Annotated[str | None, "Count only this subagent."] = None
    tag: Annotated[str | None, "Count only work with this tag, such as client=acme."] = None
    mode: Annotated[Mode | None, "Whether the window only notifies."] = None
    require: Annotated[Require | None, "What a hard window does once it is spent."] = None
    add_window: Annotated[bool, "Add the window to those that the budget has."] = False
    remove_window: Annotated[bool, "Refused: only a terminal can remove a window."] = False
    delete: Annotated[bool, "Refused: only a terminal can remove a budget."] = False

    def __post_init__(self) -> None:
        if self.delete or self.remove_window:
            window = None if self.delete else self.window or "WINDOW"
            command = command_line("budget", "unset", self.name, window=window)
            raise Refused(f"Only the user can remove a limit, with `{command}` in a terminal.")

    def given(self) -> dict[str, str]:
        values = asdict(self).items()
        return {k: as_text(v) for k, v in values if k != "name" and not isinstance(v, bool | None)}

    def command(self) -> str:
        return command_line("budget", "set", self.name, **self.given(), add_window=self.add_window)


@dataclass(frozen=True, slots=True)
class StatedOutcome:
    execution_id: Execution
    result: Annotated[Result, "How it went."]
    caveat: Annotated[str | None, "A note to keep with it."] = None
    attention_minutes: Annotated[float | None, "The time the user spent on it."] = None
    session_id: Annotated[str | None, SESSION] = None
    workflow_id: Annotated[str | None, "The workflow that did the work."] = None
    decision_id: Decision = None


@dataclass(frozen=True, slots=True)
class DetectedOutcome:
    execution_id: Execution
    session_id: Annotated[str, SESSION]
    decision_id: Decision = None


@dataclass(frozen=True, slots=True)
class Instruction:
    instruction: Annotated[str | None, "The task. It is classified, and never stored."] = None
    provider: Annotated[str | None, "Who bills the work, such as anthropic."] = None
    model: Annotated[str | None, "The model now in use."] = None
    tool_density: Annotated[float, "The share of recent messages that are tool traffic."] = 0

    def __post_init__(self) -> None:
        if not 0 <= self.tool_density <= 1:
            raise UsageError(f"tool_density is {self.tool_density}. Give a share from 0 to 1.")


@dataclass(frozen=True, slots=True)
class PreparedWork(Instruction):
    workflow_id: Annotated[str | None, "A workflow to continue. Default: a new one."] = None
    execution_id: Annotated[str | None, "Your name for the piece of work."] = None
    work_id: Annotated[str | None, "A ticket or other reference, kept with the workflow."] = None
    actor_id: Annotated[str | None, "Who does the work, kept with the workflow."] = None
    repository: Annotated[str | None, "Where the work is done, kept with the workflow."] = None
