"""Experiments, the executions dealt to their arms, and the pairs that these make."""

from datetime import datetime, timedelta

import polars as pl

from ...settings.sections.providers import UNKNOWN_USAGE
from ...settings.thresholds.story import IDLE_MINUTES
from ...settings.thresholds.trials import ARMS, ASSIGNMENT, LEFT_OUT, METRICS, STARTED, STOPPED
from ..identity import SNAPSHOT
from ..measures import TOKENS, first_case, tally
from .cohorts import ACHIEVED

TERMS = pl.Struct(
    dict.fromkeys(("provider", "baseline_model", "variant_model", "objective_metric"), pl.String)
    | {"min_improvement_pct": pl.Float64, "max_pairs": pl.Int64, "duration_days": pl.Int64}
    | {"limits": pl.Struct(dict.fromkeys(METRICS, pl.Float64))}
)
DEALT = pl.Struct(
    dict.fromkeys(("experiment_id", "execution_id", "arm"), pl.String) | {"pair": pl.Int64}
)
KIND, TIME, PAIR = pl.col("kind"), pl.col("time"), ("experiment_id", "pair")


def experiments(events: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row per experiment, oldest first: its terms, and when it ends or was stopped."""
    stops = (
        events.filter(KIND == STOPPED)
        .sort("time", "event_id")
        .group_by(experiment_id="target")
        .agg(
            stopped_at=TIME.first(), reason=pl.col("detail").str.json_path_match("$.reason").first()
        )
    )
    due = pl.col("started_at") + pl.duration(days="duration_days", time_unit="ms")
    return (
        events.filter(KIND == STARTED)
        .select(
            "event_id",
            pl.col("detail").str.json_decode(TERMS),
            experiment_id="target",
            started_at="time",
        )
        .unnest("detail")
        .join(stops, on="experiment_id", how="left")
        .with_columns(ends_at=pl.min_horizontal(due, "stopped_at"), expired=due <= now)
        .sort("started_at", "event_id")
        .drop("event_id")
    )


def assignments(decisions: pl.LazyFrame, experiments: pl.LazyFrame) -> pl.LazyFrame:
    """One row per execution that an experiment took, with its pair and arm."""
    terms = experiments.select("experiment_id", "baseline_model", "started_at", "ends_at")
    return (
        decisions.filter(KIND == ASSIGNMENT)
        .select("time", pl.col("evidence").str.json_decode(DEALT))
        .unnest("evidence")
        .join(terms, on="experiment_id")
    )


def trial_executions(
    assignments: pl.LazyFrame,
    billed_turns: pl.LazyFrame,
    outcomes: pl.LazyFrame,
    events: pl.LazyFrame,
    now: datetime,
) -> pl.LazyFrame:
    """One row per assigned execution: its five metrics, its outcome, and what is wrong with it."""
    on_plan = pl.col("basis") == "plan"
    metered = pl.coalesce(
        "billed_usd", pl.when(pl.col("basis").is_null()).then("api_equivalent_usd")
    )
    model = pl.col("model").str.to_lowercase()
    baseline = pl.col("baseline_model")
    used = (
        billed_turns.join(assignments.drop("time"), on="execution_id")
        .filter(pl.col("started_at") <= TIME)
        .group_by(*PAIR, "arm")
        .agg(
            tokens=TOKENS.sum(),
            plan_quota_tokens=_whole(TOKENS * on_plan),
            metered_cost_usd=_whole(metered),
            latency_ms=pl.col("latency_ms").mean(),
            last_at=TIME.max(),
            partial=pl.col("partial").any(),
            on_baseline=((model == baseline) | (model.str.replace(SNAPSHOT, "") == baseline)).any(),
        )
    )
    judged = outcomes.select("execution_id", "result", "attention_minutes", achieved=ACHIEVED)
    uncounted = events.filter(KIND == UNKNOWN_USAGE).select(
        execution_id=pl.col("detail").str.json_path_match("$.execution_id"), uncounted=True
    )
    last = pl.coalesce("last_at", "time")
    return (
        assignments.join(used, on=[*PAIR, "arm"], how="left")
        .join(judged, on="execution_id", how="left")
        .join(uncounted.unique(), on="execution_id", how="left")
        .select(
            *PAIR,
            *("arm", "execution_id", "time", "result", "achieved"),
            pl.col(METRICS).cast(pl.Float64),
            strayed=((pl.col("arm") == "variant") & pl.col("on_baseline")).fill_null(False),
            cut_off=last > pl.col("ends_at"),
            unmeasured=pl.coalesce("uncounted", "partial", True),
            running=pl.col("result").is_null() & (last > now - timedelta(minutes=IDLE_MINUTES)),
        )
        .sort("time", *PAIR, "arm")
    )


def trial_pairs(trial_executions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per pair, with both sides' figures. `left_out` says why it does not count."""
    faults = {why: pl.len() < 2 if why == "unmatched" else pl.col(why).any() for why in LEFT_OUT}
    sides = (
        pl.col(*METRICS, "achieved").filter(pl.col("arm") == arm).first().name.prefix(f"{arm}_")
        for arm in ARMS
    )
    return trial_executions.group_by(PAIR).agg(
        TIME.max(),
        *sides,
        executions=tally(),
        left_out=first_case(**faults),
    )


def _whole(figure: pl.Expr) -> pl.Expr:
    """A sum with a part unknown would favour its arm."""
    return pl.when(figure.null_count() == 0).then(figure.sum())
