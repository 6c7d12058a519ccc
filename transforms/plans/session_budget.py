"""What the coach's session budget is read from."""

import polars as pl

from ...settings.thresholds.tips import FEWEST_ANSWERS
from ..measures import tally

USD, DETAIL = pl.col("api_equivalent_usd"), pl.col("detail").str


def usual_session(priced_turns: pl.LazyFrame, events: pl.LazyFrame) -> pl.LazyFrame:
    """One row: the cost of the p90 session, or the p95 once budget tips are mostly `expected`.

    A session with no priced turn is left out, as its cost is unknown.
    """
    costs = priced_turns.filter(USD.is_not_null()).group_by("harness", "session_id").agg(USD.sum())
    answers = (
        events.filter(
            pl.col("kind") == "decision_answer", DETAIL.json_path_match("$.of") == "budget_tip"
        )
        .group_by("target")
        .agg(answer=DETAIL.json_path_match("$.answer").sort_by("time", "event_id").last())
        .select(
            answers=tally(),
            expected=tally(pl.col("answer") == "expected"),
        )
    )
    roomy = (pl.col("answers") >= FEWEST_ANSWERS) & (2 * pl.col("expected") >= pl.col("answers"))
    return (
        costs.select(sessions=tally(), p90=_ranked(90), p95=_ranked(95))
        .join(answers, how="cross")
        .with_columns(
            percentile=pl.when(roomy).then(95).otherwise(90).cast(pl.Int64),
            percentile_usd=pl.when(roomy).then("p95").otherwise("p90"),
        )
        .drop("p90", "p95")
    )


def _ranked(percent: int) -> pl.Expr:
    """The cheapest session that costs at least as much as this share of them."""
    return USD.filter(100 * USD.rank("ordinal") >= percent * pl.len()).min()
