"""What `fmt` would have left out of past sessions: their shell output, put through it now."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ...pipelines.discovery import find_files
from ...pipelines.fmt_replay import replayed
from ...pipelines.readers.registry import configured_agents
from ...pipelines.shell_calls import HARNESSES
from ...settings.errors import UsageError
from .options import AnalyzeOptions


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
    sums = replayed(file.path for file in files)
    rows = [_output(name, each) for name, each in sums.items()]
    rows.sort(key=lambda each: (-each.tokens_saved, -each.output_tokens, each.command))
    total = _output("total", sum(sums.values(), Counter[str]()))
    return Analysis(len(files), len(found) - len(files), rows, total)


def _output(name: str, sums: Counter[str]) -> Output:
    return Output(name, sums["runs"], sums["output_tokens"], sums["tokens_saved"])
