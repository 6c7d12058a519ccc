"""Habits that spend tokens for nothing."""

import polars as pl

from ..settings.findings import BYTES_PER_TOKEN
from .measures import CONTEXT

FLAGSHIP_NAMES = r"opus|fable|mythos"
LESSER_NAMES = r"sonnet|haiku|flash|\bmini\b|nano|luna|terra"


def rereads(steps: pl.LazyFrame, marks: pl.LazyFrame) -> pl.LazyFrame:
    """One row per full read of a file that the same agent's context already held unchanged.

    An edit by any session, a shell command that may write, a compaction or a result of another
    size each mean that the read may have been needed.
    """
    kind, agent = pl.col("kind"), ("session_id", "subagent_id")
    whole = (
        (kind == "read") & (pl.col("first_line").fill_null(1) <= 1) & pl.col("line_count").is_null()
    )
    done = pl.col("outcome").fill_null("ok")
    relevant = steps.filter(
        (whole & (done == "ok") & pl.col("path").is_not_null())
        | (((kind == "edit") | pl.col("writes")) & (done != "denied"))
    ).select(
        "step_id", "time", "sequence", "harness", *agent, "kind", "path", "writes", "result_bytes"
    )
    compactions = marks.filter(kind == "compaction").select("time", *agent, "kind")
    held = pl.struct(*agent, "path", "result_bytes", "edits", "shell_writes", "compactions")
    return (
        pl.concat([relevant, compactions], how="diagonal")
        .sort("time", "sequence", "step_id")
        .with_columns(
            edits=(kind == "edit").cum_sum().over("path"),
            shell_writes=pl.col("writes").fill_null(False).cum_sum().over("session_id"),
            compactions=(kind == "compaction").cum_sum().over(agent),
        )
        .filter(kind == "read")
        .filter(~held.is_first_distinct())
        .select(
            "step_id",
            "time",
            "harness",
            *agent,
            "path",
            tokens=pl.col("result_bytes").fill_null(0) // BYTES_PER_TOKEN,
        )
    )


def instruction_load(turns: pl.LazyFrame, instruction_files: pl.LazyFrame) -> pl.LazyFrame:
    """One row per instruction file: how many turns carried it, and its share of all input."""
    place = ["harness", "directory"]
    by_place = (
        turns.group_by(place)
        .agg(turns=pl.len().cast(pl.Int64), context=CONTEXT.sum())
        .with_columns(all_input=pl.col("context").sum())
    )
    size = pl.col("bytes") / BYTES_PER_TOKEN
    # A file that has grown since cannot have taken more than those turns held.
    fits = (pl.col("context") / (size * pl.col("turns")).sum().over(place)).clip(upper_bound=1)
    return (
        by_place.join(instruction_files.filter(size > 0), on=place, nulls_equal=True)
        .with_columns(carried=size * pl.col("turns") * fits)
        .group_by("path")
        .agg(
            pl.col("turns").sum(),
            tokens=size.max().round().cast(pl.Int64),
            carried_tokens=pl.col("carried").sum().round().cast(pl.Int64),
            share_percent=100 * pl.col("carried").sum() / pl.col("all_input").max().clip(1),
        )
        .sort("carried_tokens", "path", descending=[True, False])
    )


def flagship_models(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per model used that is its maker's top tier.

    That is, one named so, or the dearest of several of the maker's that were used.
    """
    name, price = pl.col("model").str.to_lowercase(), pl.col("price")
    dearest = (price == price.max().over("maker")) & (price > price.min().over("maker"))
    return (
        priced_turns.group_by("model", "maker")
        .agg(price=(pl.col("input_rate") + pl.col("output_rate")).min())
        .filter(name.str.contains(FLAGSHIP_NAMES) | (dearest & ~name.str.contains(LESSER_NAMES)))
        .select(pl.col("model").unique().sort())
    )


def recent_models(priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per agent and provider: the models that did its work, which are thus on offer."""
    return (
        priced_turns.filter(pl.col("purpose") == "work")
        .drop_nulls("model")
        .group_by("harness", "provider")
        .agg(models=pl.col("model").unique().sort())
        .sort("harness", "provider")
    )
