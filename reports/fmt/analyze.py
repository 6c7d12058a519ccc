"""What `fmt` would have left out of past sessions: their shell output, put through it now."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...guards.boundaries.shell_commands import Script
from ...guards.fmt.filtering import passes_unchanged
from ...guards.fmt.plan import Plan
from ...guards.fmt.savings import BYTES_PER_TOKEN, tokens_saved
from ...pipelines.command_output import HARNESSES, ShellCall, shell_calls
from ...pipelines.discovery import find_files
from ...pipelines.readers.registry import configured_agents
from ...settings.config import load_config
from ...settings.errors import UsageError
from .bench import compact_size
from .options import AnalyzeOptions

SILENT = {"", "cd", "export", "set", "source", ".", "true"}
OTHER = "(other)"  # a word from a command line is never shown


@dataclass(frozen=True, slots=True)
class Output:
    command: str  # a formatter's name
    runs: int
    output_tokens: int
    tokens_saved: int


@dataclass(frozen=True, slots=True)
class Analysis:
    transcripts: int
    unread_transcripts: int
    commands: list[Output]  # largest saving first
    total: Output


def build(options: AnalyzeOptions) -> Analysis:
    agents = [agent for agent in configured_agents() if agent.harness in HARNESSES]
    if options.root:
        if not (root := Path(options.root).expanduser()).is_dir():
            raise UsageError("--root names no folder. Leave it out for the agents' own.")
        agents = [agent._replace(roots=lambda: [root]) for agent in agents]
    found = {file.path: file for file in find_files(agents)[0]}.values()
    files = sorted(found, key=lambda file: -file.changed_ns)[: options.max_files or None]
    config = msgspec.to_builtins(load_config().optimizer.command_fmt)
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    seen: set[str] = set()  # a resumed session repeats its calls
    for call in (call for file in files for call in shell_calls(file)):
        if call.id not in seen:
            seen.add(call.id)
            name, size, saved = _replayed(call, config)
            sums[name].update(runs=1, output_tokens=size // BYTES_PER_TOKEN, tokens_saved=saved)
    rows = [_output(name, each) for name, each in sums.items()]
    rows.sort(key=lambda each: (-each.tokens_saved, -each.output_tokens, each.command))
    total = _output("total", sum(sums.values(), Counter[str]()))
    return Analysis(len(files), len(found) - len(files), rows, total)


def _output(name: str, sums: Counter[str]) -> Output:
    return Output(name, sums["runs"], sums["output_tokens"], sums["tokens_saved"])


def _replayed(call: ShellCall, config: dict[str, Any]) -> tuple[str, int, int]:
    """Only the output of a line with one command that prints is known to be that command's."""
    raw = call.output.encode(errors="replace")
    commands = [each for each in Script({}, {}).commands(call.line) if each.program not in SILENT]
    if len(commands) != 1 or not (plan := Plan(commands[0].words, config)).formatter:
        return OTHER, len(raw), 0
    whole = call.failed or passes_unchanged(commands[0].words)
    return plan.command, len(raw), 0 if whole else tokens_saved(len(raw), compact_size(plan, [raw]))
