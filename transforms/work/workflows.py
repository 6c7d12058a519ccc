"""Which workflow each turn belongs to, and how context grew over a run of turns."""

import polars as pl

from ...settings.thresholds.workflows import CALL_TO_ANSWER, PREPARED, PREPARING_TOOL
from ..measures import CONTEXT


def prepared_workflows(events: pl.LazyFrame, steps: pl.LazyFrame) -> pl.LazyFrame:
    """One row per call of `prepare_work` whose session is known, with the workflow that it opened.

    An MCP server is not told who calls it. The caller is the session whose transcript shows that
    call nearest in time.
    """
    calls = steps.filter(pl.col("tool").str.ends_with(PREPARING_TOOL))
    return (
        events.filter(pl.col("kind") == PREPARED)
        .select("time", prepared_id="target")
        .sort("time")
        .join_asof(
            calls.select("session_id", called_at="time").sort("called_at"),
            left_on="time",
            right_on="called_at",
            strategy="nearest",
            tolerance=CALL_TO_ANSWER,
        )
        .drop_nulls("session_id")
        .sort("called_at", (pl.col("time") - pl.col("called_at")).abs())
        .unique(["session_id", "called_at"], keep="first", maintain_order=True)
        .select("prepared_id", "session_id", time="called_at")
    )


def workflow_turns(turns: pl.LazyFrame, prepared_workflows: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn, with a workflow: its own, the last its session prepared, or its session."""
    session = pl.concat_str("harness", "session_id", separator=":")
    return (
        turns.sort("time")
        .join_asof(prepared_workflows, on="time", by="session_id", check_sortedness=False)
        .with_columns(workflow_id=pl.coalesce("workflow_id", "prepared_id", session))
        .drop("prepared_id")
    )


def context_steps(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn, oldest first: its context, and the rise over its agent's last turn."""
    return priced_turns.sort("time", "turn_id").select(
        "time",
        "model",
        "subagent_id",
        "output_tokens",
        "api_equivalent_usd",
        context_tokens=CONTEXT,
        context_growth_tokens=CONTEXT.diff().over("session_id", "subagent_id"),
    )


def context_growth(context_steps: pl.LazyFrame) -> pl.LazyFrame:
    """One row: the main agent's first, last and largest context, or with no such turn, anyone's."""
    main, tokens = pl.col("subagent_id").is_null(), pl.col("context_tokens")
    return context_steps.filter(main | ~main.any()).select(
        first_tokens=tokens.first(), last_tokens=tokens.last(), peak_tokens=tokens.max()
    )
