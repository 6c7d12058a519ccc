"""What a commit, a merged pull request and an outcome cost.

Work counts in the period in which it ran, so placed and unplaced add up to that period's total.
"""

import polars as pl

from ...settings.clock import Window
from ...settings.thresholds.commits import CHANGE_CLASSES
from ...settings.thresholds.scorecard import LEAST_CHANGE_PERCENT, UNITS
from ..measures import known_sum, percent, tally
from ..plans.window_size import LOAD, TURN_LOAD, WINDOW_PERCENT
from ..work.compared import CURRENT, beside_baseline, by_period, direction
from .placing import WAITING

VALUE, KIND, UNIT = pl.col("api_equivalent_usd"), pl.col("kind"), pl.col("unit")
SUMS = (pl.col("turns", "unpriced_turns").sum(), known_sum("api_equivalent_usd"))
PLACED = UNIT.is_not_null()
# Only what was achieved is a unit of that kind, but the work on every judged execution is its cost.
UNIT_COUNT = UNIT.filter("counts").n_unique().cast(pl.Int64)
IN_ORDER = KIND.cast(pl.Enum(list(UNITS)))


def unit_work(
    billed_turns: pl.LazyFrame,
    turn_commits: pl.LazyFrame,
    unplaced_turns: pl.LazyFrame,
    own_commits: pl.LazyFrame,
    turn_pulls: pl.LazyFrame,
    turn_outcomes: pl.LazyFrame,
    period: Window,
) -> pl.LazyFrame:
    """One row per period, kind of unit, provider, and unit or reason for having none."""
    links = (
        turn_commits.select("turn_id", commit="hash"),
        unplaced_turns.select("turn_id", "reason"),
        turn_pulls.select("turn_id", pull="hash"),
        turn_outcomes.select("turn_id", "result", execution="execution_id"),
    )
    turns = by_period(billed_turns, period).select(
        *("turn_id", "period", "provider", VALUE), **TURN_LOAD
    )
    for link in links:
        turns = turns.join(link, on="turn_id", how="left")
    together = (
        turns.group_by("period", "provider", "commit", "reason", "pull", "execution", "result")
        .agg(
            known_sum("api_equivalent_usd"),
            LOAD.sum(),
            turns=tally(),
            unpriced_turns=tally(VALUE.is_null()),
        )
        .join(own_commits.select("change_class", commit="hash"), on="commit", how="left")
        .join(pl.LazyFrame({"kind": list(UNITS)}), how="cross")
    )
    reason, commit, pull = pl.col("reason"), KIND == "commit", KIND == "merged_pr"
    why = (
        pl.when(commit | (pull & ~reason.is_in(WAITING)))
        .then(reason)
        .when(pull)
        .then(pl.lit("no_pull_request"))
        .otherwise(pl.lit("no_outcome"))
    )
    achieved = pl.col("result").eq_missing("achieved")
    return (
        together.with_columns(
            unit=pl.when(commit).then("commit").when(pull).then("pull").otherwise("execution")
        )
        .group_by(
            *("period", "kind", "provider", "unit"),
            reason=pl.when(~PLACED).then(why),
            change_class=pl.when(commit).then("change_class"),
            counts=PLACED & ((KIND != "achieved_outcome") | achieved),
        )
        .agg(*SUMS, LOAD.sum())
    )


def unit_costs(
    unit_work: pl.LazyFrame,
    own_commits: pl.LazyFrame,
    merged_pulls: pl.LazyFrame,
    outcomes: pl.LazyFrame,
    period: Window,
) -> pl.LazyFrame:
    """One row per kind of unit: its mean cost, the baseline's, and the share of value placed."""
    made = (
        own_commits.select("time", kind=pl.lit("commit"), unit="hash"),
        merged_pulls.select("time", kind=pl.lit("merged_pr"), unit="hash"),
        outcomes.select("time", kind=pl.lit("outcome"), unit="execution_id"),
    )
    idle = (
        by_period(pl.concat(made), period)
        .filter(CURRENT)
        .join(unit_work, on=["kind", "unit"], how="anti")
        .group_by("kind")
        .agg(without_work=UNIT.n_unique().cast(pl.Int64))
    )
    placed = (
        unit_work.filter(CURRENT)
        .group_by("kind")
        .agg(placed_percent=percent(VALUE.filter(PLACED).sum(), VALUE.sum()))
    )
    return (
        _costs(unit_work, list(UNITS))
        .join(placed, on="kind", how="left")
        .join(idle, on="kind", how="left")
        .with_columns(pl.col("without_work").fill_null(0))
        .sort(IN_ORDER)
    )


def change_class_costs(unit_work: pl.LazyFrame) -> pl.LazyFrame:
    """One row per class of change with a commit in the period, as `unit_costs` has for all."""
    commits = unit_work.filter(KIND == "commit").with_columns(kind="change_class")
    return (
        _costs(commits, list(CHANGE_CLASSES))
        .filter(pl.col("units") > 0)
        .sort(KIND.cast(pl.Enum(list(CHANGE_CLASSES))))
    )


def unit_shares(unit_work: pl.LazyFrame, window_sizes: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of unit and provider: the share of its longest window that a unit takes."""
    return (
        unit_work.filter(PLACED)
        .with_columns(units=UNIT_COUNT.over("period", "kind"))
        .filter(pl.col("units") > 0, pl.col("window_tokens") > 0)
        .group_by("period", "kind", "provider")
        .agg(LOAD.sum(), pl.col("units").first())
        .join(window_sizes, on="provider")
        .with_columns(percent=WINDOW_PERCENT / pl.col("units"))
        .pipe(beside_baseline, ["kind", "provider"], "percent")
        .sort(IN_ORDER, "provider")
    )


def unplaced_work(unit_work: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of unit and reason why some of the period's work is on none."""
    return (
        unit_work.filter(CURRENT, ~PLACED, KIND != "achieved_outcome")
        .group_by("kind", "reason")
        .agg(SUMS)
        .sort(IN_ORDER, -VALUE, "reason", nulls_last=True)
    )


def _costs(work: pl.LazyFrame, kinds: list[str]) -> pl.LazyFrame:
    each, before = pl.col("per_unit_usd"), pl.col("baseline_per_unit_usd")
    change = pl.col("change_percent")
    periods = pl.LazyFrame({"period": ["current", "baseline"]})
    sums = work.filter(PLACED).group_by("period", "kind").agg(*SUMS, units=UNIT_COUNT)
    return (
        pl.LazyFrame({"kind": kinds})
        .join(periods, how="cross")
        .join(sums, on=["period", "kind"], how="left")
        .with_columns(pl.col("units", "turns", "unpriced_turns").fill_null(0))
        .with_columns(per_unit_usd=pl.when(pl.col("units") > 0).then(VALUE / pl.col("units")))
        .pipe(beside_baseline, ["kind"], "per_unit_usd", "units", "unpriced_turns")
        .with_columns(change_percent=percent(each - before, before))
        .with_columns(direction=direction(change, LEAST_CHANGE_PERCENT, "worse", "better"))
    )
