"""What the recovery index says of each command: it needs a formatter, or another level."""

import os
import re
from dataclasses import dataclass
from typing import Literal

import msgspec
import polars as pl

from ...guards.fmt import recovery
from ...pipelines.fmt_runs import runs_in
from ...settings.config import load_config
from ...settings.errors import UsageError
from ...transforms.coach.fmt_levels import fmt_advice, fmt_commands
from .options import LearnOptions

Advice = Literal["needs_formatter", "lower", "raise", "keep", "too_few_runs"]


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
    return _listed(_advice(options), options, {})


def applied(options: LearnOptions) -> Learned:
    from ...settings.edits import edit_config

    advice = _advice(options)
    levels: dict[str, str] = dict(advice.filter("safe").select("command", "advised_level").rows())
    if levels:
        section = ("optimizer", "command_fmt", "overrides")
        edit_config({(*section, name): level for name, level in levels.items()}, actor="cli")
    return _listed(advice, options, levels)


def _advice(options: LearnOptions) -> pl.DataFrame:
    folder = options.recover_dir and os.path.expanduser(options.recover_dir)
    if folder and not os.path.isdir(folder):
        raise UsageError("--recover-dir names no folder. Leave it out for your own store.")
    runs = runs_in(folder or recovery.folder())
    return fmt_advice(fmt_commands(runs, load_config().optimizer.command_fmt)).collect()


def _listed(advice: pl.DataFrame, options: LearnOptions, applied: dict[str, str]) -> Learned:
    commands = msgspec.convert(advice.to_dicts()[: options.limit or None], list[Command])
    lacking = [each.command for each in commands if each.advice == "needs_formatter"]
    return Learned(int(advice["runs"].sum()), commands, _stub(lacking), applied)


def _stub(names: list[str]) -> str | None:
    entries = "".join(
        f"      - command: '{name}'\n"
        "        critical: ['(?i)error|fail|warn']\n"
        "        drop: {balanced: [], aggressive: []}\n"
        for name in names
        if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}", name)
    )
    return f"optimizer:\n  command_fmt:\n    formatters:\n{entries}" if entries else None
