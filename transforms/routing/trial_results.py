"""What the pairs say: of one experiment, and of a route over all its experiments."""

from datetime import datetime, timedelta
from math import log

import polars as pl

from ...settings.thresholds.trials import (
    ARMS,
    METRICS,
    QUALITY,
    ROUTE_DAYS,
    SUPPORTED,
    TRUSTED,
    Bar,
)
from ..measures import first_case, tally
from .cohorts import cohort, harm
from .paired import paired_in

ROUTE = ["provider", "baseline_model", "variant_model"]
GOALS = ("objective_metric", "min_improvement_pct", "limits")
MOST_RATIO = 100  # what a pair counts as when one side is zero
COUNTS = pl.col("pair").is_not_null() & pl.col("left_out").is_null()
LOW, HIGH, PAIRS = pl.col("low_pct"), pl.col("high_pct"), pl.col("pairs")
BIG_ENOUGH = pl.col("improvement_pct").round(6) >= pl.col("min_improvement_pct")
HOLDS = pl.col("guardrails").list.eval(pl.element().struct.field("holds"))
BROKEN, UNKNOWN = HOLDS.list.contains(False), HOLDS.list.contains(None)


def trial_results(experiments: pl.LazyFrame, trial_pairs: pl.LazyFrame) -> pl.LazyFrame:
    """One row per experiment, oldest first: its state, its arms, its interval and its verdict."""
    pairs = experiments.join(trial_pairs, on="experiment_id", how="left")
    why = pl.col("left_out").drop_nulls()
    progress = pairs.group_by("experiment_id").agg(
        assigned=pl.col("executions").sum(),
        left_out=why.sort(),
        last_assigned_at=pl.col("time").max(),
    )
    full = pl.col("assigned") == 2 * pl.col("max_pairs")
    return (
        experiments.join(progress, on="experiment_id", maintain_order="left")
        .join(
            _compared(pairs, ["experiment_id"], pl.col("max_pairs")),
            on="experiment_id",
            maintain_order="left",
        )
        .with_columns(
            state=first_case(
                stopped=pl.col("stopped_at").is_not_null(),
                complete=full & ~pl.col("left_out").list.contains("running"),
                expired=pl.col("expired"),
                running=pl.lit(True),
            ),
            verdict=first_case(
                baseline=HIGH < 0,
                not_established=~(LOW > 0).fill_null(False),
                too_small=~BIG_ENOUGH,
                guardrail_broken=BROKEN,
                guardrail_unknown=UNKNOWN,
                variant=pl.lit(True),
            ),
        )
        .drop("limits", "expired")
    )


def route_evidence(
    experiments: pl.LazyFrame, trial_pairs: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per route: its pairs of 90 days pooled, and held to its latest experiment's terms."""
    lasts = timedelta(days=ROUTE_DAYS)
    goals = experiments.group_by(ROUTE).agg(pl.col(GOALS).last())
    fresh = trial_pairs.filter(COUNTS, pl.col("time") > now - lasts)
    pooled = fresh.join(experiments.select("experiment_id", *ROUTE), on="experiment_id")
    pairs = goals.join(pooled, on=ROUTE, how="left")
    spans = pairs.group_by(ROUTE).agg(
        experiments=pl.col("experiment_id").drop_nulls().n_unique().cast(pl.Int64),
        expires_at=pl.col("time").min() + lasts,
    )
    met = BIG_ENOUGH & ~BROKEN & ~UNKNOWN
    return (
        goals.join(spans, on=ROUTE)
        .join(_compared(pairs, ROUTE, pl.lit(None, pl.Int64)), on=ROUTE)
        .with_columns(
            level=first_case(
                trusted=_clears(TRUSTED) & met & (LOW > 0),
                # Five pairs give no interval, but all five gaining is luck 1 time in 32.
                supported=_clears(SUPPORTED) & met & ((LOW > 0) | (pl.col("gains") == PAIRS)),
                observed=PAIRS > 0,
                unknown=pl.lit(True),
            )
        )
        .drop("limits")
        .sort(ROUTE)
    )


def _compared(pairs: pl.LazyFrame, keys: list[str], planned: pl.Expr) -> pl.LazyFrame:
    """An improvement is the typical pair's, a geometric mean, so no one long run decides it."""
    objective = pl.coalesce(
        pl.when(pl.col("objective_metric") == m).then(_gain(m)) for m in METRICS
    )
    before, after = (pl.col(f"{arm}_achieved").cast(pl.Float64) for arm in ARMS)
    gain, better = pl.col("gain"), pl.col("better")
    figure = pl.col("objective").struct.field
    guarded = [_guardrail(QUALITY, -100 * better.mean(), pl.lit(0.0))] + [
        _guardrail(m, -_percent(_gain(m).mean()), pl.col("limits").struct.field(m).first())
        for m in METRICS
    ]
    limited = pl.element().struct.field("max_regression_pct").is_not_null()
    return (
        pairs.with_columns(
            gain=objective, better=pl.when(COUNTS).then(after - before), planned=planned
        )
        .group_by(keys)
        .agg(
            *(each.alias(f"guardrail_{n}") for n, each in enumerate(guarded)),
            **{arm: cohort(COUNTS, f"{arm}_") for arm in ARMS},
            pairs=tally(gain.is_not_null()),
            judged_pairs=tally(gain.is_not_null() & better.is_not_null()),
            gains=tally(gain > 0),
            objective=paired_in(gain, pl.col("planned")),
            quality=paired_in(better, pl.col("planned")),
        )
        .with_columns(
            improvement_pct=_percent(figure("mean")),
            low_pct=_percent(figure("low")),
            high_pct=_percent(figure("high")),
            confidence_pct=(100 * figure("confidence")).round(1),
            more_pairs=figure("more_pairs"),
            guardrails=pl.concat_list(r"^guardrail_\d$").list.filter(limited),
            harm=harm(*ARMS),
            harm_established=(pl.col("quality").struct.field("high") < 0).fill_null(False),
        )
        .drop("objective", "quality", r"^guardrail_\d$")
    )


def _gain(metric: str) -> pl.Expr:
    """The log of baseline over variant. Every metric is better when lower."""
    before, after = (pl.col(f"{arm}_{metric}") for arm in ARMS)
    most = log(MOST_RATIO)
    return pl.when(COUNTS).then((before / after).log().fill_nan(0).clip(-most, most))


def _percent(gain: pl.Expr) -> pl.Expr:
    return 100 * (1 - (-gain).exp())


def _guardrail(metric: str, regression: pl.Expr, limit: pl.Expr) -> pl.Expr:
    return pl.struct(
        metric=pl.lit(metric),
        max_regression_pct=limit,
        regression_pct=regression + 0.0,  # never -0
        holds=regression.round(6) <= limit,
    )


def _clears(bar: Bar) -> pl.Expr:
    return (bar.pairs <= PAIRS) & (100 * pl.col("judged_pairs") >= bar.judged_percent * PAIRS)
