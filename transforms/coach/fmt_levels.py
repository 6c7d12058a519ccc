"""What `fmt`'s past runs say of each command: it needs a formatter, or another level."""

from itertools import pairwise
from typing import get_args

import polars as pl

from ...settings.sections.command_fmt import CommandFmt, Level
from ..measures import tally

FEWEST_RUNS = 5
TOO_OFTEN, RARELY = 0.10, 0.01  # of runs recovered
FEWEST_TO_RAISE = 100  # with fewer, no recovery at all is no evidence of under 1%
LEVELS: tuple[Level, ...] = get_args(Level)
LEVEL = pl.Enum(LEVELS)
LOWER = dict(pairwise(reversed(LEVELS)))
HIGHER = dict(pairwise(LEVELS))


def fmt_commands(fmt_runs: pl.LazyFrame, command_fmt: CommandFmt) -> pl.LazyFrame:
    """One row per command that `fmt` ran: what it saved, and how often its output was recovered.

    Only runs at today's level count for that level, so that applying advice twice moves one step.
    """
    command, recovered = pl.col("command"), pl.col("was_recovered")
    level, ran_at = pl.col("level").cast(LEVEL), pl.col("ran_at_level").cast(LEVEL)
    compressed = (ran_at == level) & (pl.col("dropped_lines") > 0)
    today = command.replace_strict(
        command_fmt.overrides, default=pl.lit(command_fmt.default), return_dtype=pl.String
    )
    has_own = command.is_in([each.command for each in command_fmt.formatters])
    return (
        fmt_runs.rename({"level": "ran_at_level"})
        .with_columns(level=today)
        .group_by("command", "level")
        .agg(
            runs=tally(),
            raw_bytes=pl.col("raw_bytes").sum(),
            tokens_saved=pl.col("tokens_saved").filter(~recovered).sum(),
            compressed=tally(compressed),
            recovered=tally(compressed & recovered),
            was_lowered=(recovered & (ran_at > level)).any(),
            generic=pl.col("generic_fallback").mean() >= 0.5,
        )
        .with_columns(generic=pl.col("generic") & ~has_own)
    )


def fmt_advice(fmt_commands: pl.LazyFrame) -> pl.LazyFrame:
    """One row per command, most output first: what to do, and whether that is safe unattended."""
    level, advice, generic = pl.col("level"), pl.col("advice"), pl.col("generic")
    compressed, recovered = pl.col("compressed"), pl.col("recovered")
    lower, higher = (level.replace_strict(each, default=None) for each in (LOWER, HIGHER))
    rarely = (recovered <= RARELY * compressed) & ~pl.col("was_lowered")
    verdict = (
        pl.when(pl.when(generic).then("runs").otherwise(compressed) < FEWEST_RUNS)
        .then(pl.lit("too_few_runs"))
        .when(generic)
        .then(pl.lit("needs_formatter"))
        .when(recovered > TOO_OFTEN * compressed, lower.is_not_null())
        .then(pl.lit("lower"))
        .when(rarely, higher.is_not_null())
        .then(pl.lit("raise"))
        .otherwise(pl.lit("keep"))
    )
    lowers, raises = advice == "lower", advice == "raise"
    return (
        fmt_commands.with_columns(advice=verdict)
        .with_columns(
            advised_level=pl.when(lowers).then(lower).when(raises).then(higher),
            safe=lowers | (raises & (compressed >= FEWEST_TO_RAISE)),
        )
        .sort("raw_bytes", "command", descending=[True, False])
    )
