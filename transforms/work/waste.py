"""Avoidable usage: each token given to one class at most, and the sums."""

import polars as pl

from ...settings.clock import Window
from ...settings.sections.context_limits import LIMITS
from ...settings.thresholds.evidence import ANY_TIP
from ...settings.thresholds.waste import CLASSES, MODEL_ADVICE, REREAD
from ..measures import CONTEXT, TOKENS, finding, tally
from ..plans.window_size import FILLS_WINDOW, LOAD, PART_LOAD, WINDOW_PERCENT

CLASS, COUNT, USD = pl.col("class"), pl.col("tokens"), pl.col("usd")
AMOUNTS = (
    COUNT.sum(),
    pl.when((USD.count() > 0) | (pl.len() == 0)).then(USD.sum()).alias("usd"),
    pl.col("turn_id").n_unique().cast(pl.Int64).alias("turns"),
    pl.col("turn_id").filter(USD.is_null()).n_unique().cast(pl.Int64).alias("unpriced_turns"),
    pl.col("session_id").n_unique().cast(pl.Int64).alias("sessions"),
)


def judged_turns(billed_turns: pl.LazyFrame, period: Window) -> pl.LazyFrame:
    """One row per turn of the period. Earlier and later ones are read only to judge these."""
    return billed_turns.filter(_within(period)).select(
        *("turn_id", "session_id", "provider", "cache_read_tokens"),
        tokens=TOKENS,
        context=CONTEXT,
        usd="api_equivalent_usd",
        rebuild_rate=(pl.col("cache_write_rate") - pl.col("cache_read_rate")).clip(0),
        fills_window=FILLS_WINDOW,
    )


def wasted_turns(
    judged_turns: pl.LazyFrame,
    reread_waste: pl.LazyFrame,
    rebuild_waste: pl.LazyFrame,
    over_tier_waste: pl.LazyFrame,
    loop_waste: pl.LazyFrame,
    oversize_waste: pl.LazyFrame,
    abandoned_waste: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per turn and class that got some of its tokens, with their share of its value.

    Re-read, grown and oversized tokens are the last of the prompt, and rebuilt ones follow those
    read from the cache. That says exactly which tokens two classes both claim.
    """
    found = judged_turns
    abandoned = abandoned_waste.with_columns(abandoned=True)
    for each in reread_waste, rebuild_waste, over_tier_waste, loop_waste, oversize_waste, abandoned:
        found = found.join(each, on="turn_id", how="left")
    saving = USD - pl.col("advised_usd")
    over_tiered = pl.col("advised_model").is_not_null() & (saving > 0).fill_null(True)
    # The tokens that a class and those before it take together.
    taken = [
        pl.min_horizontal("reread", "context"),
        _with_rebuilt("reread"),
        pl.when(over_tiered).then(COUNT),
        pl.when("whole").then(COUNT).otherwise(_with_rebuilt("grew")),
        _with_rebuilt("oversize"),
        pl.when("abandoned").then(COUNT),
    ]
    rate = (
        pl.when(CLASS == "cache_miss_rebuilds")
        .then(pl.col("rebuild_rate") / 1e6)
        .when(CLASS == "over_tiered_model")
        .then(saving / pl.col("all_tokens"))
        .otherwise(USD / pl.col("all_tokens"))
    )
    kept = ("turn_id", "session_id", "provider", "fills_window")
    return (
        found.with_columns(pl.col("reread", "rebuilt", "grew", "oversize").fill_null(0))
        .with_columns(**dict(zip(CLASSES, taken, strict=True)), all_tokens=COUNT)
        .filter(pl.max_horizontal(*CLASSES) > 0)
        .drop("tokens")
        .unpivot(
            list(CLASSES),
            index=[*kept, "usd", "advised_usd", "rebuild_rate", "all_tokens"],
            variable_name="class",
            value_name="tokens",
        )
        .with_columns(tokens=_increase(COUNT.fill_null(0).cum_max()))
        .filter(COUNT > 0)
        .with_columns(worth=pl.when(USD.is_not_null()).then(COUNT * rate))
        # A rebuild may be dearer than its share of the turn, which leaves less for the rest.
        .select(*kept, "class", "tokens", usd=_increase(pl.col("worth").cum_sum().clip(None, USD)))
    )


def waste_by_class(
    wasted_turns: pl.LazyFrame,
    decisions: pl.LazyFrame,
    judged_turns: pl.LazyFrame,
    session_verdicts: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per class, in order, and whether it was `measured`.

    Over-tiering is not without advice on models, nor abandonment if no session could be judged.
    """
    verdict = pl.col("verdict")
    blind = session_verdicts.join(judged_turns, on="session_id", how="semi").select(
        blind=(verdict == "unjudged").any() & ~verdict.is_in(["fruitful", "abandoned"]).any()
    )
    advice = decisions.filter(pl.col("kind") == MODEL_ADVICE).join(
        judged_turns, on="session_id", how="semi"
    )
    counts = pl.col("tokens", "turns", "unpriced_turns", "sessions")
    return (
        pl.LazyFrame({"class": list(CLASSES)})
        .join(wasted_turns.group_by(CLASS).agg(AMOUNTS), "class", "left", maintain_order="left")
        .join(advice.select(measured=pl.len() > 0), how="cross", maintain_order="left")
        .join(blind, how="cross", maintain_order="left")
        .with_columns(
            measured=(pl.col("measured") | (CLASS != "over_tiered_model"))
            & ~(pl.col("blind") & (CLASS == "abandoned_sessions"))
        )
        .drop("blind")
        .with_columns(
            counts.fill_null(0), usd=pl.when("measured", COUNT.is_null()).then(0.0).otherwise(USD)
        )
    )


def waste_totals(judged_turns: pl.LazyFrame, wasted_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row for what was used, and one for what was avoidable."""
    parts = {"used": judged_turns, "avoidable": wasted_turns}
    return pl.concat(rows.select(*AMOUNTS, part=pl.lit(name)) for name, rows in parts.items())


def waste_shares(
    judged_turns: pl.LazyFrame, wasted_turns: pl.LazyFrame, window_sizes: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per provider and class or total: its share of the window. The most used is first."""
    parts = (
        (judged_turns, pl.lit("used")),
        (wasted_turns, pl.lit("avoidable")),
        (wasted_turns, CLASS),
    )
    return (
        pl.concat(
            r.filter("fills_window").select("provider", **PART_LOAD, part=part) for r, part in parts
        )
        .group_by("provider", "part")
        .agg(LOAD.sum())
        .join(window_sizes, on="provider")
        .sort(-pl.col("window_tokens").max().over("provider"), "provider", "part")
        .select("part", "provider", "window", percent=WINDOW_PERCENT)
    )


def unjudged_sessions(session_verdicts: pl.LazyFrame, judged_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per session of the period that is over, and may or may not have been abandoned."""
    unjudged = session_verdicts.filter(pl.col("verdict") == "unjudged")
    return unjudged.join(judged_turns, on="session_id", how="semi")


def waste_limits(wasted_turns: pl.LazyFrame, agent_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per agent and set of limits under which a turn was looping, growing or oversized."""
    limited = wasted_turns.filter(CLASS.is_in(["retry_loops", "oversized_context"]))
    return (
        agent_turns.join(limited, on="turn_id", how="semi")
        .select("harness", *LIMITS)
        .unique()
        .sort(pl.all())
    )


def realized_savings(
    settled_decisions: pl.LazyFrame,
    holdout_savings: pl.LazyFrame,
    priced_turns: pl.LazyFrame,
    period: Window,
) -> pl.LazyFrame:
    """One row: the refused re-reads, valued as in the next turn, and what the holdout established.

    A read that was asked for again saved nothing. The holdout's saving is for each session tipped.
    """
    reads = settled_decisions.filter(pl.col("kind") == REREAD, _within(period))
    rates = priced_turns.select("time", "session_id", rate=pl.col("api_equivalent_usd") / TOKENS)
    refused = (
        reads.filter(pl.col("stage") == "act", pl.col("outcome").ne_missing("retried"))
        .sort("time")
        .join_asof(
            rates.sort("time"),
            on="time",
            by="session_id",
            strategy="forward",
            check_sortedness=False,
        )
        .select(COUNT, usd=COUNT * pl.col("rate"))
        .select(*AMOUNTS[:2], refusals=tally(), unpriced=tally(USD.is_null()))
    )
    first_tips = settled_decisions.filter("eligible", ~pl.col("held")).group_by("session_id")
    tipped = first_tips.agg(pl.col("time").min()).select(tipped_sessions=tally(_within(period)))
    each = holdout_savings.filter("established", kind=ANY_TIP).select(pl.col("estimate").first())
    tips, guarded = pl.col("tips_usd"), pl.col("guarded")
    return (
        pl.concat([refused, reads.select(guarded=pl.len() > 0), tipped, each], how="horizontal")
        .with_columns(tips_usd=pl.col("estimate") * pl.col("tipped_sessions"))
        .with_columns(
            usd=pl.coalesce(USD + tips, tips, pl.when(guarded).then(USD)),
            measured=guarded | tips.is_not_null(),
        )
        .drop("estimate", "guarded")
    )


def waste_findings(
    waste_totals: pl.LazyFrame, waste_shares: pl.LazyFrame, realized_savings: pl.LazyFrame
) -> pl.LazyFrame:
    """One row if any usage was avoidable."""
    avoidable = pl.col("part") == "avoidable"
    share = waste_shares.filter(avoidable).select(pl.col("provider", "window", "percent").first())
    realized = realized_savings.select(realized_usd=USD, realized_unpriced="unpriced")
    names = ("tokens", "usd", "unpriced_turns", "provider", "window", "percent")
    figures = {name: pl.col(name) for name in (*names, "realized_usd", "realized_unpriced")}
    return (
        waste_totals.filter(avoidable, COUNT > 0)
        .join(share, how="cross")
        .join(realized, how="cross")
        .select(finding("waste", pl.lit("info"), None, **figures))
    )


def _within(period: Window) -> pl.Expr:
    return pl.col("time").is_between(period.since, period.until, closed="left")


def _with_rebuilt(last: str) -> pl.Expr:
    """How many tokens are among the prompt's last so many, or rebuilt, or both."""
    size, start = pl.col("context"), pl.col("cache_read_tokens")
    end = pl.min_horizontal(last, size)
    return end + (size - end - start).clip(0, pl.col("rebuilt"))


def _increase(running: pl.Expr) -> pl.Expr:
    """A turn's running total, as what each class adds to it."""
    return (running - running.forward_fill().shift().fill_null(0)).over("turn_id")
