"""Days that cost far more than the weeks before them led one to expect, and why."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from ...settings.cuts import HISTORY_DAYS
from ...settings.thresholds import anomalies as rule
from ..local_days import local_day, local_period, midnight
from ..measures import NO_FINDINGS, known_sum
from .anomalies_band import Band, band
from .anomalies_drivers import explained

BAND = pl.Struct(dict.fromkeys(Band._fields, pl.Float64))
RISE = pl.col("usd") - pl.col("usual_usd")
UNUSUAL = (
    (pl.col("usd") > pl.col("high_usd"))
    & (rule.LEAST_RISE_USD <= RISE)
    & (pl.col("usual_usd") * rule.LEAST_RISE_PERCENT / 100 <= RISE)
)


def spend_histories(billed_turns: pl.LazyFrame, now: datetime, zone: str) -> pl.LazyFrame:
    """One row per measure for today and yesterday, with the days before it, if there are enough.

    An idle day is 0. A day whose amount is unknown is null, as are those before the first known.
    """
    today = local_day(now, zone)
    days = [today - timedelta(ago) for ago in range(HISTORY_DAYS + 1, 0, -1)]
    calendar = pl.LazyFrame({"day": days}).join(
        pl.LazyFrame({"measure": list(rule.MEASURES)}), how="cross"
    )
    totals = _totals(_with_day(billed_turns, zone)).with_columns(used=True)
    begun = pl.col("day") >= pl.col("day").filter(pl.col("usd").is_not_null()).min().over("measure")
    usd = pl.when(begun).then(pl.when("used").then("usd").otherwise(0.0)).round(2)
    series = (
        calendar.join(totals, on=["day", "measure"], how="full", coalesce=True)
        .with_columns(usd=usd)
        .filter(pl.col("day").is_between(days[0], days[-1]))
        .group_by("measure")
        .agg(history=pl.col("usd").sort_by("day"))
    )
    history = pl.col("history").list
    return (
        series.join(pl.LazyFrame({"day": [days[-1], today], "start": [0, 1]}), how="cross")
        .select("day", "measure", history.slice(pl.col("start"), HISTORY_DAYS))
        .filter(history.drop_nulls().list.len() >= rule.FEWEST_DAYS)
        .sort("day", "measure")
    )


def spend_bands(spend_histories: pl.LazyFrame) -> pl.LazyFrame:
    """One row per history, with its day's usual amount and the top of its band. Null if unfit."""

    def fit(histories: pl.Series) -> pl.Series:
        return pl.Series([band(each)._asdict() for each in histories.to_list()], dtype=BAND)

    return spend_histories.with_columns(band=pl.col("history").map_batches(fit, BAND)).unnest(
        "band"
    )


def anomaly_findings(
    billed_turns: pl.LazyFrame, known_bands: pl.LazyFrame, now: datetime, zone: str
) -> pl.LazyFrame:
    """One row for each of today and yesterday that is unusual, for its spend before its usage."""
    yesterday = local_day(now, zone) - timedelta(1)
    recent = billed_turns.filter(pl.col("time") >= midnight(yesterday, zone))
    # Collected here, so that an ordinary day does not even build the query for its drivers.
    flagged = (
        _totals(_with_day(recent, zone))
        .join(known_bands, on=["day", "measure"])
        .filter(UNUSUAL)
        .collect()
    )
    if flagged.is_empty():
        return NO_FINDINGS
    return explained(_with_day(billed_turns, zone), flagged.lazy())


def anomaly_patterns(anomaly_findings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per unusual day, with what a day of the same cause would share. Null for a spike."""
    cause, *subjects = (
        pl.col("figures").str.json_path_match(f"$.{name}")
        for name in ("cause", "model", "provider", "repository")
    )
    pattern = pl.concat_str(cause, *subjects, separator=":", ignore_nulls=True)
    return anomaly_findings.with_columns(pattern=pl.when(cause != "spike").then(pattern))


def open_anomalies(anomaly_patterns: pl.LazyFrame, anomaly_answers: Sequence[str]) -> pl.LazyFrame:
    """One row per unusual day that the user has not answered, expected or snoozed."""
    closed = pl.Series(anomaly_answers, dtype=pl.String).implode()
    answered = pl.any_horizontal(pl.col("id", "kind", "pattern").is_in(closed).fill_null(False))
    return anomaly_patterns.filter(~answered).drop("pattern")


def _with_day(turns: pl.LazyFrame, zone: str) -> pl.LazyFrame:
    return turns.with_columns(day=local_period(zone).str.to_date("%F"))


def _totals(turns: pl.LazyFrame) -> pl.LazyFrame:
    return (
        turns.group_by("day")
        .agg(known_sum(column).alias(measure) for measure, column in rule.MEASURES.items())
        .unpivot(index="day", variable_name="measure", value_name="usd")
    )
