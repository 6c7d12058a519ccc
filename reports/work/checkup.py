"""A week of agent work in one read."""

from dataclasses import dataclass

from ...pipelines.readers.registry import configured_agents
from ...settings.clock import Window
from ...settings.paths import tilde
from ...transforms.measures import TOKEN_COLUMNS
from ..answer import Context
from ..findings import Finding, worded
from ..private import Private
from ..usage import Usage
from . import dx
from .options import CheckupOptions

PRICED = ("harness", "model", "maker", "input_rate", "output_rate", "api_equivalent_usd")


@dataclass(frozen=True, slots=True)
class ModelUsage(Usage):
    harness: str
    model: str | None


@dataclass(frozen=True, slots=True)
class InstructionFile:
    path: Private[str]
    tokens: int
    turns: int
    share_percent: float


@dataclass(frozen=True, slots=True)
class Checkup:
    window: Window
    usage: list[ModelUsage]
    total: Usage
    dx: dx.Summary
    findings: list[Finding]
    instruction_files: list[InstructionFile]
    warnings: list[str]
    transcripts: int  # of any age
    looked_in: Private[dict[str, list[str]]]
    demo: bool


def build(options: CheckupOptions, context: Context) -> Checkup:
    run = context.run
    run.keep_only("priced_turns", *PRICED, *TOKEN_COLUMNS)
    run.keep("episodes", "instruction_load")
    return Checkup(
        run.window,
        run.rows("usage_by_model", ModelUsage),
        run.rows("usage_total", Usage)[0],
        dx.summary(run),
        worded(run["checkup_findings"]),
        run.rows("instruction_load", InstructionFile),
        context.warnings,
        context.files,
        {
            each.harness: list(dict.fromkeys(map(tilde, each.roots())))
            for each in configured_agents()
        },
        context.demo,
    )
