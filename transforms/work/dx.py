"""What sessions are like to work with: episodes, added up."""

import polars as pl

from ...settings.thresholds import grades
from ..measures import percent, tally

ANSWERED = pl.col("turns") > 0


def chosen_episodes(
    episodes: pl.LazyFrame, only_harness: str | None, include_scratch: bool
) -> pl.LazyFrame:
    """One row per episode that says something about how this person works."""
    return episodes.filter(_of(only_harness), ~pl.col("scratch") | include_scratch)


def left_out(
    episodes: pl.LazyFrame, only_harness: str | None, include_scratch: bool
) -> pl.LazyFrame:
    """One row for the sessions that are not graded because they ran in a throwaway directory."""
    hidden = episodes.filter(_of(only_harness), pl.col("scratch") & (not include_scratch))
    return hidden.select(scratch_sessions=_sessions())


def dx_metrics(chosen_episodes: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all the chosen episodes."""
    compactions = pl.when(ANSWERED.any()).then(pl.col("compactions").sum() / _sessions())
    return chosen_episodes.select(
        **_comparable(),
        sessions=_sessions(),
        unanswered_prompts=tally(~ANSWERED),
        p90_turns_per_prompt=_percentile("turns", 0.9),
        p90_seconds_per_prompt=_percentile("seconds", 0.9),
        median_tool_calls_per_prompt=_percentile("tool_calls", 0.5),
        total_edits=pl.col("edits").sum(),
        escalation_rate_pct=_share_of_instructions("escalated"),
        median_context_growth_tokens=pl.col("context_rises").explode().median(),
        compactions_per_session=_rounded(compactions, 2),
        **_quality(),
    )


def dx_by_effort(chosen_episodes: pl.LazyFrame) -> pl.LazyFrame:
    """One row per model and reasoning effort: the busiest model first, its efforts together."""
    prompts = pl.col("prompts")
    return (
        chosen_episodes.filter(ANSWERED)
        .group_by("model", "effort")
        .agg(**_comparable())
        .with_columns(too_small=prompts < grades.FEWEST_FOR_EFFORT)
        .sort(-prompts.sum().over("model"), "model", -prompts, "effort", nulls_last=True)
    )


def dx_by_provider(chosen_episodes: pl.LazyFrame) -> pl.LazyFrame:
    """One row per provider that answered enough instructions, busiest first."""
    return (
        chosen_episodes.filter(ANSWERED)
        .group_by("provider")
        .agg(**_comparable())
        .filter(pl.col("prompts") >= grades.FEWEST_FOR_PROVIDER)
        .sort(-pl.col("prompts"), "provider")
    )


def dx_by_context(chosen_episodes: pl.LazyFrame) -> pl.LazyFrame:
    """One row per band of peak context that has enough instructions. A band holds its top."""
    width, last = grades.CONTEXT_BAND_TOKENS, grades.LAST_BAND_TOKENS
    start = pl.col("over_tokens")
    return (
        chosen_episodes.filter(ANSWERED)
        .group_by(over_tokens=((pl.col("peak_context") - 1) // width * width).clip(0, last))
        .agg(pl.col("tool_calls", "repeated_calls").sum(), prompts=tally(), **_quality())
        .filter(pl.col("prompts") >= grades.FEWEST_FOR_BAND)
        .with_columns(up_to_tokens=pl.when(start < last).then(start + width))
        .sort(start)
    )


def dx_drift(dx_by_context: pl.LazyFrame) -> pl.LazyFrame:
    """One row if calls are repeated clearly more often in very large contexts, else none."""
    large = pl.col("over_tokens") >= grades.DRIFT_LINE_TOKENS
    repeats_above, calls_above, repeats_below, calls_below = (
        pl.col(column).filter(side).sum()
        for side in (large, ~large)
        for column in ("repeated_calls", "tool_calls")
    )
    # Multiplied out, so that a rise of exactly a quarter is not lost to rounding.
    clearly_more = repeats_above * calls_below >= grades.DRIFT_RATIO * repeats_below * calls_above
    return (
        dx_by_context.select(
            line_tokens=pl.lit(grades.DRIFT_LINE_TOKENS, pl.Int64),
            repeated_above_pct=percent(repeats_above, calls_above),
            repeated_below_pct=percent(repeats_below, calls_below),
            drifts=clearly_more & (repeats_above > 0) & (calls_below > 0),
        )
        .filter("drifts")
        .drop("drifts")
    )


def _comparable() -> dict[str, pl.Expr]:
    """The figures by which one group of instructions is compared with another."""
    return {
        "prompts": tally(),
        "median_turns_per_prompt": _percentile("turns", 0.5),
        "median_seconds_per_prompt": _percentile("seconds", 0.5),
        "median_tokens_per_prompt": _percentile("tokens", 0.5),
        "rework_rate_pct": percent(pl.col("rework_edits").sum(), pl.col("edits").sum()),
        "interrupt_rate_pct": _share_of_instructions("interrupted"),
        "first_try_rate_pct": _share_of_instructions("first_try"),
    }


def _quality() -> dict[str, pl.Expr]:
    return {
        "rejected_rate_pct": _share_of_instructions("rejected"),
        "repeated_rate_pct": percent(pl.col("repeated_calls").sum(), pl.col("tool_calls").sum()),
    }


def _of(harness: str | None) -> pl.Expr:
    return pl.lit(True) if harness is None else pl.col("harness") == harness


def _sessions() -> pl.Expr:
    return pl.col("session_id").n_unique().cast(pl.Int64)


def _percentile(column: str, fraction: float) -> pl.Expr:
    """Of answered instructions only, or an outage would pass for quick work."""
    return _rounded(pl.col(column).filter(ANSWERED).quantile(fraction, "linear"))


def _share_of_instructions(outcome: str) -> pl.Expr:
    return percent(tally(pl.col(outcome)), pl.col(outcome).count())


def _rounded(figure: pl.Expr, decimals: int = 1) -> pl.Expr:
    return figure.round(decimals, "half_away_from_zero")
