"""Each typed instruction, with all that the agent did before the session's next one.

What a subagent does belongs to its parent's instruction. But subagents run side by side, each
with its own context, so whatever depends on what came before is worked out for each agent apart.
"""

import re
from collections.abc import Sequence
from functools import reduce
from operator import xor

import polars as pl

from ...settings.thresholds.grades import REPEAT_LOOK_BACK
from ..measures import CONTEXT, TOKENS

MAIN_AGENT = pl.col("subagent_id").is_null()
WORK = pl.col("purpose") == "work"
FURTHER_FILE_OF_A_PATCH = r"#[0-9]+$"
WINDOWS_TEMP = r"(?i:[/\\]AppData[/\\]Local[/\\]Temp(?:[/\\]|$))"


def episode_turns(turns: pl.LazyFrame, instructions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn that followed an instruction, with its rise in context over the last."""
    in_order = turns.select(
        *("turn_id", "time", "session_id", "subagent_id", "purpose", "model", "effort"),
        provider=pl.coalesce("provider", "route", "harness"),
        tokens=TOKENS,
        context=CONTEXT,
    ).sort(_time_then(pl.col("context")))
    before = pl.col("context").shift().over(_key("instruction_id", "subagent_id", "purpose"))
    rise = pl.col("context_rise")
    return (
        _attributed(in_order, instructions)
        .with_columns(context_rise=pl.col("context") - before)
        .with_columns(pl.when(WORK & (rise > 0)).then(rise))
    )


def episode_calls(steps: pl.LazyFrame, instructions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per tool call that followed an instruction, and whether it repeats a recent one."""
    call, position = pl.col("call"), pl.col("position")
    in_order = (
        steps.filter(~pl.col("step_id").str.contains(FURTHER_FILE_OF_A_PATCH))
        .select(
            *("step_id", "time", "session_id"),
            delegates=pl.col("kind") == "agent",
            agent=_key("session_id", "subagent_id"),
            call=_key("session_id", "subagent_id", "call_hash"),
        )
        .sort(_time_then(_key("step_id")))
        .with_columns(position=pl.int_range(pl.len()).over("agent"))
    )
    # Sorting puts equal calls side by side. A window over each call is ten times slower.
    repeated = call.eq_missing(call.shift()) & (position.diff() <= REPEAT_LOOK_BACK)
    return (
        _attributed(in_order, instructions)
        .sort(call, maintain_order=True)
        .select("step_id", "instruction_id", "delegates", repeated=repeated)
    )


def episode_edits(steps: pl.LazyFrame, instructions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per file edit that followed an instruction, and whether it went back to a file."""
    in_order = (
        steps.filter(pl.col("kind") == "edit")
        .select("step_id", "time", "sequence", "session_id", "subagent_id", "path")
        .sort("time", "sequence", "step_id")
    )
    path = pl.col("path")
    previous = path.forward_fill().shift().over(_key("instruction_id", "subagent_id"))
    seen = ~_key("instruction_id", "subagent_id", "path").is_first_distinct()
    return _attributed(in_order, instructions).select(
        *("step_id", "instruction_id", "time", "path"),
        rework=(seen & (path != previous)).fill_null(False),
    )


def episodes(
    instructions: pl.LazyFrame,
    episode_turns: pl.LazyFrame,
    episode_calls: pl.LazyFrame,
    episode_edits: pl.LazyFrame,
    marks: pl.LazyFrame,
    temp_roots: Sequence[str],
    home: str,
) -> pl.LazyFrame:
    """One row per typed instruction, with all the agent did until the session's next one.

    An instruction that got no turn has no model, end or context. Unless it was interrupted, its
    outcomes (`interrupted`, `escalated`, `rejected`, `first_try`) are unknown too.
    """
    calls = episode_calls.group_by("instruction_id").agg(
        tool_calls=pl.len(),
        repeated_calls=pl.col("repeated").sum(),
        delegations=pl.col("delegates").sum(),
    )
    edits = episode_edits.group_by("instruction_id").agg(
        edits=pl.len(), rework_edits=pl.col("rework").sum()
    )
    moments = (
        _attributed(marks.filter(MAIN_AGENT).sort("time"), instructions)
        .group_by("instruction_id")
        .agg(
            compactions=(pl.col("kind") == "compaction").sum(),
            interrupts=(pl.col("kind") == "interrupt").sum(),
        )
    )
    rows = instructions.sort("time", "instruction_id").select(
        *("instruction_id", "time", "harness", "session_id", "directory"),
        kind=pl.col("kind").forward_fill().over("session_id"),
        scratch=_is_scratch(temp_roots, home).first(ignore_nulls=True).over("session_id"),
        rejected=pl.col("rejection").shift(-1, fill_value=False).over("session_id"),
    )
    for part in (_turn_totals(episode_turns), calls, edits, moments):
        rows = rows.join(part, on="instruction_id", how="left", maintain_order="left")
    counts = pl.col(
        *("turns", "tokens", "tool_calls", "repeated_calls", "delegations"),
        *("edits", "rework_edits", "compactions", "interrupts"),
    )
    interrupted, escalated = pl.col("interrupts") > 0, pl.col("delegations") > 0
    taken_up = pl.when((pl.col("turns") > 0) | interrupted)
    return (
        rows.with_columns(counts.fill_null(0).cast(pl.Int64), pl.col("scratch").fill_null(False))
        .with_columns(
            pl.col("context_rises").fill_null([]),
            seconds=(pl.col("ended_at") - pl.col("time")).dt.total_milliseconds() / 1000,
            interrupted=taken_up.then(interrupted),
            escalated=taken_up.then(escalated),
            rejected=taken_up.then("rejected"),
            first_try=taken_up.then(~interrupted & ~escalated & (pl.col("rework_edits") == 0)),
        )
        .drop("interrupts", "delegations")
    )


def _turn_totals(episode_turns: pl.LazyFrame) -> pl.LazyFrame:
    """Compactions and side calls add their tokens, and nothing else."""
    handler = ("model", "provider", "effort")
    return (
        episode_turns.group_by("instruction_id", *handler, main=MAIN_AGENT, work=WORK)
        .agg(
            turns=pl.len(),
            tokens=pl.col("tokens").sum(),
            ended_at=pl.col("time").max(),
            peak_context=pl.col("context").max(),
            context_rises=pl.col("context_rise").drop_nulls(),
        )
        .with_columns(pl.when("work").then(pl.col(*handler, "turns", "ended_at", "peak_context")))
        .with_columns(model_turns=pl.col("turns").sum().over("instruction_id", "main", "model"))
        .sort("work", "main", "model_turns", "turns", "ended_at", *handler, descending=True)
        .group_by("instruction_id")
        .agg(
            pl.col(handler).first(),
            pl.col("ended_at", "peak_context").max(),
            pl.col("turns", "tokens").sum(),
            pl.col("context_rises").explode().drop_nulls(),
        )
    )


def _attributed(in_time_order: pl.LazyFrame, instructions: pl.LazyFrame) -> pl.LazyFrame:
    """The rows that have an instruction at or before them in their session, with its id."""
    starts = instructions.select("time", "session_id", "instruction_id").sort(
        "time", "instruction_id"
    )
    return in_time_order.join_asof(
        starts, on="time", by="session_id", check_sortedness=False
    ).drop_nulls("instruction_id")


def _time_then(tie_break: pl.Expr) -> pl.Expr:
    """Time and a tie-break in one number: sorting by two columns takes four times as long."""
    room = 2**21  # times are below 2**43
    return pl.col("time").cast(pl.UInt64) * room + (tie_break % room).cast(pl.UInt64)


def _key(*columns: str) -> pl.Expr:
    """Text columns as one number, which is several times quicker to sort and group by."""
    return reduce(xor, (pl.col(column).hash(seed) for seed, column in enumerate(columns)))


def _is_scratch(temp_roots: Sequence[str], home: str) -> pl.Expr:
    """Under a temporary folder, unless the home is in one too and holds the directory."""
    directory = pl.col("directory")
    temporary = "|".join([*map(_at_or_under, temp_roots), WINDOWS_TEMP])
    at_home = pl.lit(home).str.contains(temporary) & directory.str.contains(_at_or_under(home))
    return directory.str.contains(temporary) & ~at_home


def _at_or_under(folder: str) -> str:
    """A pattern. macOS shows /tmp and /var under /private too, and Windows ignores case."""
    parts = re.split(r"[/\\]", re.sub("^/private(?=/)", "", folder).rstrip("/\\"))
    any_case = "i" if folder[1:2] == ":" else ""
    path = r"[/\\]".join(map(pl.escape_regex, parts))
    return rf"(?{any_case}:^(?:/private)?{path}(?:[/\\]|$))"
