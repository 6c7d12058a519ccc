"""Instructions gathered into tasks: runs of work in one session with no long pause."""

from datetime import timedelta

import polars as pl

from ...settings.clock import Window
from ...settings.thresholds.story import FRICTIONS
from ..measures import TOKEN_COLUMNS, USAGE, first_case, tally

FRICTION = {
    "interrupted": pl.col("interrupted"),
    "rejected": pl.col("rejected"),
    "rework": pl.col("rework_edits") > 0,
    "delegated": pl.col("escalated"),
    "unanswered": pl.col("interrupted").is_null(),
}


def task_instructions(
    chosen_episodes: pl.LazyFrame, instructions: pl.LazyFrame, idle_gap: timedelta, window: Window
) -> pl.LazyFrame:
    """One row per chosen instruction, with its task, its place in it and what went wrong.

    A pause runs from when the agent stopped, and only within a session: sessions interleave.
    """
    typed = instructions.select("instruction_id", "continuation", "opened_at", "branch", "file_id")
    pause = pl.col("time") - pl.col("stopped_at").shift().over("session_id")
    boundary = first_case(
        idle_gap=pause > idle_gap,
        window_start=pause.is_null() & (pl.col("opened_at") < window.since),
        new_session=pause.is_null(),
    )
    opener = pl.when(pl.col("boundary").is_not_null()).then("instruction_id")
    frictions = pl.concat_list(pl.when(FRICTION[kind]).then(pl.lit(kind)) for kind in FRICTIONS)
    return (
        chosen_episodes.join(typed, on="instruction_id")
        .sort("time", "instruction_id")
        .with_columns(stopped_at=pl.coalesce("ended_at", "time"))
        .with_columns(boundary=boundary, frictions=frictions.list.drop_nulls())
        .with_columns(task_id=opener.forward_fill().over("session_id"))
        .with_columns(number=pl.int_range(1, pl.len() + 1).over("task_id"))
    )


def told_tasks(
    task_instructions: pl.LazyFrame,
    episode_turns: pl.LazyFrame,
    priced_turns: pl.LazyFrame,
    top: int,
) -> pl.LazyFrame:
    """One row per task, newest first, up to `top` of them: its span, volume, value and friction."""
    usage = (
        episode_turns.select("turn_id", "instruction_id", "context")
        .join(task_instructions.select("instruction_id", "task_id"), on="instruction_id")
        .join(priced_turns.select("turn_id", *TOKEN_COLUMNS, "api_equivalent_usd"), on="turn_id")
        .group_by("task_id")
        .agg(*USAGE, context_carried_tokens=pl.col("context").sum())
    )
    naming = pl.col("continuation").cast(pl.Int8).arg_min()  # the first that says something
    tasks = (
        task_instructions.group_by("task_id")
        .agg(
            pl.col("harness", "session_id", "directory", "boundary").first(),
            pl.col("branch").last(),
            pl.col("tool_calls").sum(),
            pl.col("instruction_id", "file_id").get(naming).name.prefix("title_"),
            started_at=pl.col("time").first(),
            ended_at=pl.col("stopped_at").max(),
            instructions=tally(),
            peak_context_tokens=pl.col("peak_context").max(),
            ended_on_friction=pl.col("frictions").last().list.len() > 0,
        )
        .sort("started_at", "task_id", descending=True)
        .slice(0, top or None)
    )
    counts = pl.col("turns", *TOKEN_COLUMNS, "unpriced_turns", "context_carried_tokens")
    return tasks.join(usage, on="task_id", how="left", maintain_order="left").with_columns(
        counts.fill_null(0), seconds=_seconds(pl.col("ended_at") - pl.col("started_at"))
    )


def task_count(task_instructions: pl.LazyFrame) -> pl.LazyFrame:
    """One row for how many tasks there are, told or not."""
    return task_instructions.select(tasks=tally(pl.col("number") == 1))


def task_frictions(task_instructions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per thing that went wrong in an instruction, in the order of the instructions."""
    return (
        task_instructions.select("task_id", instruction="number", kind="frictions")
        .explode("kind")
        .drop_nulls("kind")
    )


def task_files(
    told_tasks: pl.LazyFrame,
    task_instructions: pl.LazyFrame,
    episode_edits: pl.LazyFrame,
    steps: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per told task and file it changed, most edited first. A refused edit is no change."""
    refused = steps.filter(pl.col("outcome").is_in(["error", "denied"])).select("step_id")
    return (
        episode_edits.drop_nulls("path")
        .join(task_instructions.select("instruction_id", "task_id"), on="instruction_id")
        .join(told_tasks.select("task_id"), on="task_id", how="semi")
        .join(refused, on="step_id", how="anti")
        .group_by("task_id", "path")
        .agg(edits=tally())
        .sort(-pl.col("edits"), "path", "task_id")
    )


def recurring_files(task_files: pl.LazyFrame) -> pl.LazyFrame:
    """One row per file that more than one told task changed, most often first."""
    return (
        task_files.group_by("path")
        .agg(pl.col("edits").sum(), tasks=tally())
        .filter(pl.col("tasks") > 1)
        .sort(-pl.col("tasks"), -pl.col("edits"), "path")
    )


def task_days(told_tasks: pl.LazyFrame, zone: str) -> pl.LazyFrame:
    """One row per local day on which a told task began. Time that tasks share is counted once."""
    start, end = pl.col("started_at"), pl.col("ended_at")
    not_yet_counted = end - pl.max_horizontal(start, end.cum_max().shift())
    return (
        told_tasks.sort("started_at", "task_id")
        .with_columns(seconds=_seconds(not_yet_counted).clip(lower_bound=0))
        .group_by(day=start.dt.convert_time_zone(zone).dt.date())
        .agg(pl.col("seconds").sum(), task_ids="task_id")
        .sort("day")
    )


def _seconds(length: pl.Expr) -> pl.Expr:
    return length.dt.total_milliseconds() / 1000
