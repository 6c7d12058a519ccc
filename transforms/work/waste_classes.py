"""What each class of avoidable usage finds in a turn. `waste.py` settles their overlaps."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from ...settings.clock import Window
from ...settings.rates import RateCard
from ...settings.sections.context_limits import (
    DEFAULT_LIMITS,
    FEWEST_GROWTH_TURNS,
    LATE_COMPACTION_TURNS,
    LIMITS,
    ContextLimit,
)
from ...settings.thresholds.waste import MODEL_ADVICE, OVER_AFTER_HOURS
from ..commits.placing import WAITING
from ..measures import CONTEXT, first_case
from ..money import pricing
from .episodes import MAIN_AGENT, WORK

AGENT = pl.struct("session_id", "subagent_id").hash().alias("agent")
TIME, SIZE, STRETCH = pl.col("time"), pl.col("context"), pl.col("stretch")


def agent_turns(
    turns: pl.LazyFrame, marks: pl.LazyFrame, context_limits: Sequence[ContextLimit]
) -> pl.LazyFrame:
    """One row per working turn, each agent's together and in order, with the limits that apply.

    A `stretch` is one agent's turns between two compactions.
    """
    compactions = pl.concat(
        rows.select(AGENT, "time", compacted_at=TIME)
        for rows in (
            marks.filter(pl.col("kind") == "compaction"),
            turns.filter(pl.col("purpose") == "compaction"),
        )
    )
    rules = [*context_limits, *DEFAULT_LIMITS]
    anew = (pl.col("agent") != pl.col("agent").shift()) | (pl.col("compacted_at") >= TIME.shift())
    return (
        turns.filter(WORK)
        .select(
            *("turn_id", "time", AGENT, "harness", "model"),
            *("cache_read_tokens", "cache_write_tokens"),
            *(_limit(name, rules) for name in LIMITS),
            context=CONTEXT,
        )
        .sort("agent", "time", "context", "turn_id")
        .join_asof(compactions.sort("time"), on="time", by="agent", check_sortedness=False)
        .with_columns(stretch=anew.fill_null(False).cum_sum())
        .drop("compacted_at")
    )


def reread_waste(rereads: pl.LazyFrame, agent_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn that was sent a file which its context already held."""
    return _received(rereads, agent_turns).group_by("turn_id").agg(reread=pl.col("tokens").sum())


def rebuild_waste(agent_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn that wrote again over half of what the turn before it had cached."""
    read, written = pl.col("cache_read_tokens"), pl.col("cache_write_tokens")
    cached = _before(read + written)
    same_model = pl.col("model").eq_missing(pl.col("model").shift())
    # A large write on top of a cache that was read is new text, and no miss.
    rebuilt = pl.min_horizontal(written, cached - read)
    return (
        agent_turns.with_columns(rebuilt=rebuilt)
        .filter(same_model, 2 * pl.col("rebuilt") > cached)
        .select("turn_id", "rebuilt")
    )


def over_tier_waste(
    turns: pl.LazyFrame, instructions: pl.LazyFrame, decisions: pl.LazyFrame, rate_card: RateCard
) -> pl.LazyFrame:
    """One row per turn that kept a model after another was advised, with its value on that one.

    Advice holds for the rest of its session's main agent, on instructions of its kind.
    """
    advice = (
        decisions.filter(pl.col("kind") == MODEL_ADVICE, pl.col("stage") != "act")
        .drop_nulls("advised_model")
        .sort("time", "decision_id")
        .select("time", "session_id", "model", "work_kind", "advised_model")
    )
    kinds = instructions.sort("time", "instruction_id").select(
        "time", "session_id", work_kind=pl.col("kind").forward_fill().over("session_id")
    )
    advised = (
        turns.filter(WORK, MAIN_AGENT)
        .join(advice, on="session_id", how="semi")
        .sort("time")
        .join_asof(kinds, on="time", by="session_id", check_sortedness=False)
        .join_asof(
            advice, on="time", by=["session_id", "model", "work_kind"], check_sortedness=False
        )
        .drop_nulls("advised_model")
        .with_columns(model="advised_model")
    )
    return pricing.priced_turns(advised, rate_card).select(
        "turn_id", "advised_model", advised_usd="api_equivalent_usd"
    )


def loop_waste(
    agent_turns: pl.LazyFrame,
    episode_turns: pl.LazyFrame,
    instructions: pl.LazyFrame,
    steps: pl.LazyFrame,
    marks: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per turn of a retry or a loop, which is `whole`, or that `grew` past the limit."""
    resent = episode_turns.join(
        _resent(instructions, episode_turns, marks), on="instruction_id", how="semi"
    )
    calls = (
        _received(steps.select("time", "session_id", "subagent_id", "call_hash"), agent_turns)
        .group_by("turn_id")
        .agg(calls=pl.col("call_hash").hash().sum())
    )
    run, limit = pl.struct("stretch", "calls").rle_id(), pl.col("context_growth_per_step_tokens")
    mean_rise = (SIZE.last() - SIZE.first()) / (pl.len() - 1)
    runaway = (pl.len().over(STRETCH) >= FEWEST_GROWTH_TURNS) & (mean_rise.over(STRETCH) > limit)
    looping = pl.col("calls").count().over("run") > 0
    repeats = pl.int_range(1, pl.len() + 1).over("run")
    own = (
        agent_turns.join(calls, on="turn_id", how="left", maintain_order="left")
        .with_columns(run=run)
        .select(
            "turn_id",
            whole=looping & (repeats > pl.col("max_consecutive_agent_loops")),
            grew=pl.when(runaway).then(SIZE - _before(SIZE) - limit).fill_null(0).clip(0),
        )
        .filter(pl.col("whole") | (pl.col("grew") > 0))
    )
    return (
        pl.concat([own, resent.select("turn_id", whole=True, grew=pl.lit(0, pl.Int64))])
        .group_by("turn_id")
        .agg(pl.col("whole").any(), pl.col("grew").max())
    )


def oversize_waste(agent_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn above the ceiling, or in a long run above the compaction line."""
    line, above = pl.col("compact_at_tokens"), pl.col("above")
    late = above & (pl.len().over(pl.struct("stretch", "above").rle_id()) >= LATE_COMPACTION_TURNS)
    allowed = pl.min_horizontal("max_context_tokens", pl.when(late).then(line))
    return (
        agent_turns.with_columns(above=pl.col("context") > line)
        .select("turn_id", oversize=SIZE - allowed)
        .filter(pl.col("oversize") > 0)
    )


def session_verdicts(
    turns: pl.LazyFrame,
    unplaced_turns: pl.LazyFrame,
    turn_outcomes: pl.LazyFrame,
    window: Window,
    now: datetime,
) -> pl.LazyFrame:
    """One row per session: whether it led to a commit or an outcome, or why that is not known."""
    reason = pl.col("reason")
    fruitless, outside = reason.is_in(WAITING), reason == "outside_repository"
    verdicts = {
        "fruitful": (reason.is_null() | pl.col("judged")).any(),
        "running": TIME.max() > now - timedelta(hours=OVER_AFTER_HOURS),
        "unjudged": ~(fruitless.any() & (fruitless | outside).all())
        | (pl.col("opened_at").min() < window.since),
        "abandoned": pl.lit(True),
    }
    return (
        turns.join(unplaced_turns.select("turn_id", "reason"), on="turn_id", how="left")
        .join(turn_outcomes.select("turn_id", judged=True), on="turn_id", how="left")
        .group_by("session_id")
        .agg(**verdicts)
        .select("session_id", verdict=first_case(**{name: pl.col(name) for name in verdicts}))
    )


def abandoned_waste(turns: pl.LazyFrame, session_verdicts: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn of a session that is over and led to no commit and no recorded outcome."""
    abandoned = session_verdicts.filter(pl.col("verdict") == "abandoned")
    return turns.join(abandoned, on="session_id", how="semi").select("turn_id")


def _limit(name: str, rules: Sequence[ContextLimit]) -> pl.Expr:
    """From the first rule that matches and sets it."""
    names = pl.concat_str("harness", "session_id", separator=":"), pl.col("workflow_id")
    return pl.coalesce(
        pl.when(
            pl.any_horizontal(each.str.starts_with(rule.workflow_prefix) for each in names)
        ).then(pl.lit(getattr(rule, name), pl.Int64))
        for rule in rules
        if getattr(rule, name)
    ).alias(name)


def _before(figure: pl.Expr) -> pl.Expr:
    return pl.when(STRETCH.diff() == 0).then(figure.shift())


def _received(calls: pl.LazyFrame, agent_turns: pl.LazyFrame) -> pl.LazyFrame:
    """The calls whose result was sent to the model, with the turn that sent it."""
    return (
        calls.with_columns(AGENT)
        .sort("time")
        .join_asof(
            agent_turns.select("turn_id", "time", "agent"),
            on="time",
            by="agent",
            strategy="forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        .drop_nulls("turn_id")
    )


def _resent(
    instructions: pl.LazyFrame, episode_turns: pl.LazyFrame, marks: pl.LazyFrame
) -> pl.LazyFrame:
    """Prompts that repeat the one before, which was answered to its end. "Go on" is no retry."""
    stops = marks.filter(pl.col("kind") != "compaction").select("time", "session_id", stop=TIME)
    answered = episode_turns.select(pl.col("instruction_id").unique(), answered=True)
    same = pl.all_horizontal(pl.col(k) == pl.col(k).shift() for k in ("session_id", "text_hash"))
    return (
        instructions.sort("session_id", "time", "instruction_id")
        .join_asof(stops.sort("time"), on="time", by="session_id", check_sortedness=False)
        .join(answered, on="instruction_id", how="left", maintain_order="left")
        .filter(
            same,
            pl.col("answered").shift(),
            (pl.col("stop") < TIME.shift()).fill_null(True),
            ~pl.any_horizontal("acknowledgement", "continuation", "directive"),
        )
        .select("instruction_id")
    )
