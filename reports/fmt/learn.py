"""What the recovery index says of each command: it needs a formatter, or another level."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from ...guards.fmt import recovery
from ...guards.fmt.filtering import LEVELS
from ...settings.config import load_config
from ...settings.errors import UsageError
from ...settings.sections.command_fmt import CommandFmt, Level
from .options import LearnOptions

FEWEST_RUNS = 5
TOO_OFTEN, RARELY = 0.10, 0.01  # of runs recovered
FEWEST_TO_RAISE = 100  # with fewer, no recovery at all is no evidence of under 1%
Advice = Literal["needs_formatter", "lower", "raise", "keep", "too_few_runs"]


class Run(msgspec.Struct):
    id: str
    command: str
    level: Level
    raw_bytes: int
    dropped_lines: int
    tokens_saved: int
    generic_fallback: bool


@dataclass(frozen=True, slots=True)
class Command:
    command: str
    runs: int
    raw_bytes: int
    tokens_saved: int  # by runs that were not recovered
    level: str  # as the config has it now
    compressed: int  # runs at that level that left lines out
    recovered: int  # of those
    advice: Advice
    advised_level: str | None
    safe: bool  # whether --apply writes it


@dataclass(frozen=True, slots=True)
class Learned:
    runs: int
    commands: list[Command]  # most output first
    stub: str | None  # config for the commands that need a formatter
    applied: dict[str, str]


def build(options: LearnOptions) -> Learned:
    folder = options.recover_dir and os.path.expanduser(options.recover_dir)
    if folder and not os.path.isdir(folder):
        raise UsageError("--recover-dir names no folder. Leave it out for your own store.")
    records, config = recovery.index(folder), load_config().optimizer.command_fmt
    asked = {str(each.get("id")) for each in records if each.get("type") == "access"}
    runs: dict[str, list[Run]] = defaultdict(list)
    for each in records:
        with suppress(msgspec.ValidationError):
            run = msgspec.convert(each, Run)
            runs[run.command].append(run)
    judged = (_judged(name, own, asked, config) for name, own in runs.items())
    commands = sorted(judged, key=lambda e: (-e.raw_bytes, e.command))[: options.limit or None]
    lacking = [each.command for each in commands if each.advice == "needs_formatter"]
    return Learned(sum(map(len, runs.values())), commands, _stub(lacking), {})


def applied(options: LearnOptions) -> Learned:
    from ...settings.edits import edit_config

    safe = (each for each in build(replace(options, limit=0)).commands if each.safe)
    levels, result = {each.command: str(each.advised_level) for each in safe}, build(options)
    if levels:
        section = ("optimizer", "command_fmt", "overrides")
        edit_config({(*section, name): level for name, level in levels.items()}, actor="cli")
    return replace(result, applied=levels)


def _judged(name: str, runs: list[Run], asked: set[str], config: CommandFmt) -> Command:
    """Only runs at today's level count for it, so that applying twice moves one step."""
    level = config.overrides.get(name, config.default)
    step, own = LEVELS.index(level), {each.command for each in config.formatters}
    compressed = [run for run in runs if run.level == level and run.dropped_lines]
    recovered = sum(run.id in asked for run in compressed)
    lowered = any(run.id in asked and LEVELS.index(run.level) > step for run in runs)
    generic = name not in own and 2 * sum(run.generic_fallback for run in runs) >= len(runs)
    advice: Advice = "keep"
    if len(runs if generic else compressed) < FEWEST_RUNS:
        advice = "too_few_runs"
    elif generic:
        advice = "needs_formatter"
    elif recovered > TOO_OFTEN * len(compressed) and step > 0:
        advice, step = "lower", step - 1
    elif recovered <= RARELY * len(compressed) and level != LEVELS[-1] and not lowered:
        advice, step = "raise", step + 1
    return Command(
        name,
        len(runs),
        sum(run.raw_bytes for run in runs),
        sum(run.tokens_saved for run in runs if run.id not in asked),
        level,
        len(compressed),
        recovered,
        advice,
        None if LEVELS[step] == level else LEVELS[step],
        advice == "lower" or (advice == "raise" and len(compressed) >= FEWEST_TO_RAISE),
    )


def _stub(names: list[str]) -> str | None:
    entries = "".join(
        f"      - command: '{name}'\n"
        "        critical: ['(?i)error|fail|warn']\n"
        "        drop: {balanced: [], aggressive: []}\n"
        for name in names
        if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}", name)
    )
    return f"optimizer:\n  command_fmt:\n    formatters:\n{entries}" if entries else None
