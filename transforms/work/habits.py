"""Habits that spend tokens for nothing."""

import polars as pl

from ...settings.thresholds.findings import BYTES_PER_TOKEN
from ..measures import CONTEXT, known_sum, tally

PLACE = ("harness", "directory")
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


def instruction_carriage(turns: pl.LazyFrame, instruction_files: pl.LazyFrame) -> pl.LazyFrame:
    """One row per harness, directory and file loaded there: the tokens its turns carried of it."""
    by_place = (
        turns.group_by(PLACE)
        .agg(turns=tally(), context=CONTEXT.sum())
        .with_columns(all_input=pl.col("context").sum())
    )
    size = pl.col("bytes") / BYTES_PER_TOKEN
    # A file that has grown since cannot have taken more than those turns held.
    fits = (pl.col("context") / (size * pl.col("turns")).sum().over(PLACE)).clip(upper_bound=1)
    return by_place.join(
        instruction_files.filter(size > 0), on=PLACE, nulls_equal=True
    ).with_columns(size=size, carried=size * pl.col("turns") * fits)


def instruction_load(instruction_carriage: pl.LazyFrame) -> pl.LazyFrame:
    """One row per instruction file: how many turns carried it, and its share of all input."""
    return (
        instruction_carriage.group_by("path")
        .agg(
            pl.col("turns").sum(),
            tokens=pl.col("size").max().round().cast(pl.Int64),
            carried_tokens=pl.col("carried").sum().round().cast(pl.Int64),
            share_percent=100 * pl.col("carried").sum() / pl.col("all_input").max().clip(1),
        )
        .sort("carried_tokens", "path", descending=[True, False])
    )


def instruction_costs(
    instruction_load: pl.LazyFrame, instruction_carriage: pl.LazyFrame, priced_turns: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per instruction file: its load, and what carrying it was worth at list prices.

    A prompt is read from the cache up to one point, written to it up to a second, and plain input
    from there. The files end a conversation's opening prompt, after the agent's own instructions,
    so they are priced by where that stretch falls in each turn.
    """
    sizes = instruction_carriage.group_by(PLACE).agg(pl.col("size").sum())
    conversation = (*PLACE, "session_id", "subagent_id", "purpose")
    end = CONTEXT.filter(CONTEXT > 0).min().over(conversation)
    start = (pl.col("end") - pl.col("size")).clip(lower_bound=0)
    length, read = pl.col("end") - start, pl.col("cache_read_tokens")
    cached = read + pl.col("cache_write_tokens")
    up_to = [((edge - start) / length).clip(0, 1) for edge in (read, cached)]
    shares = {"cache_read": up_to[0], "cache_write": up_to[1] - up_to[0], "input": 1 - up_to[1]}
    parts = (share * pl.col(f"{kind}_rate").fill_null(0) for kind, share in shares.items())
    rate = pl.when(CONTEXT > 0).then(pl.sum_horizontal(parts)).otherwise(0)
    rates = (
        priced_turns.join(sizes, on=PLACE, nulls_equal=True)
        .with_columns(end=end)
        .with_columns(rate=pl.when(pl.col("api_equivalent_usd").is_not_null()).then(rate))
        .group_by(PLACE)
        .agg(known_sum("rate"), unpriced_turns=tally(pl.col("rate").is_null()))
    )
    costs = (
        instruction_carriage.join(rates, on=PLACE, nulls_equal=True)
        .with_columns(api_equivalent_usd=pl.col("carried") / pl.col("turns") * pl.col("rate") / 1e6)
        .group_by("path")
        .agg(
            known_sum("api_equivalent_usd"),
            pl.col("unpriced_turns").sum(),
            harnesses=pl.col("harness").unique().sort(),
        )
    )
    return instruction_load.join(costs, on="path", maintain_order="left")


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
