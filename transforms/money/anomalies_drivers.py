"""What drove an unusual day's rise, and its likely cause."""

import polars as pl

from ...settings.cuts import HISTORY_DAYS
from ...settings.thresholds import anomalies as rule
from ..measures import TOKENS, finding

CASE = ("flagged", "measure")
DIMENSIONS = ("model", "biller", "basis", "repository", "tool", "session")
OFF_PLAN = ("api_key", "other_endpoint")  # why a plan in force did not cover a turn
TODAY = pl.col("day") == pl.col("flagged")
CARRIES_THE_RISE = pl.col("share") >= rule.CAUSE_PERCENT / 100 - 1e-9


def explained(turns: pl.LazyFrame, flagged: pl.LazyFrame) -> pl.LazyFrame:
    """The findings for flagged days, from turns that have a `day`."""
    parts = _parts(turns, flagged.rename({"day": "flagged", "usd": "day_usd"})).collect().lazy()
    cases = parts.group_by(CASE).agg(pl.first("day_usd", "usual_usd", "high_usd"))
    causes = pl.concat(
        [_billed_per_token(parts), _pricier_model(parts), _one_session(parts)], how="diagonal"
    ).unique(CASE, keep="first")
    columns = finding(
        "anomaly",
        pl.col("measure").replace_strict({"spend": "warn", "usage": "notice"}),
        pl.format("{}-{}", "measure", "flagged"),
        day=pl.col("flagged"),
        measure=pl.col("measure"),
        usd=pl.col("day_usd").round(2),
        usual_usd=pl.col("usual_usd").round(2),
        high_usd=pl.col("high_usd").round(2),
        cause=pl.col("cause").fill_null("spike"),
        **{name: pl.col(name) for name in causes.drop(*CASE, "cause").collect_schema()},
        drivers=pl.col("drivers"),
    )
    return (
        cases.join(causes, on=CASE, how="left")
        .join(_drivers(parts), on=CASE)
        .sort(
            "flagged",
            pl.col("measure").cast(pl.Enum(list(rule.MEASURES))),
            descending=[True, False],
        )
        .unique("flagged", keep="first", maintain_order=True)
        .select(columns)
    )


def _parts(turns: pl.LazyFrame, flagged: pl.LazyFrame) -> pl.LazyFrame:
    """Each case's day and history in small parts, with what each part added to the rise.

    The history is scaled to the usual amount and taken away, so `added` sums to the rise.
    """
    parts = (
        turns.drop_nulls("api_equivalent_usd")
        .group_by(
            *("day", "model", "provider", "route", "basis", "repository", "remote"),
            escaped=pl.col("basis_reason").is_in(OFF_PLAN),
            tool="harness",
            session="session_id",
        )
        .agg(pl.sum(*rule.MEASURES.values()), tokens=TOKENS.sum())
        .with_columns(
            biller=pl.concat_str("provider", "route", separator=" via ", ignore_nulls=True),
            repository=pl.coalesce("remote", "repository").str.extract(r"([^/\\]+)$"),
        )
    )
    usd = pl.coalesce(
        pl.when(pl.col("measure") == measure).then(column)
        for measure, column in rule.MEASURES.items()
    )
    before = pl.col("usd").filter(~TODAY).sum().over(CASE)
    usual = pl.when(before > 0).then(pl.col("usd") * pl.col("usual_usd") / before).otherwise(0)
    # A backdated plan, a new price or a late transcript can leave a band fitted on another past.
    fitted_on = pl.col("history").list.sum()
    return (
        parts.join(flagged, how="cross")
        .filter((pl.col("flagged") - pl.col("day")).dt.total_days().is_between(0, HISTORY_DAYS))
        .with_columns(usd=usd.fill_null(0))
        .filter((before - fitted_on).abs() <= 0.02 * fitted_on + 0.01 * HISTORY_DAYS)
        .with_columns(added=pl.when(TODAY).then("usd").otherwise(-usual))
        .with_columns(share=pl.col("added") / (pl.col("day_usd") - pl.col("usual_usd")))
        .drop("history")
    )


def _drivers(parts: pl.LazyFrame) -> pl.LazyFrame:
    dimension = pl.col("dimension").cast(pl.Enum(DIMENSIONS))
    return (
        parts.unpivot(
            DIMENSIONS, index=[*CASE, "added", "share"], variable_name="dimension", value_name="key"
        )
        .drop_nulls("key")
        .group_by(*CASE, "dimension", "key")
        .agg(added_usd=pl.sum("added").round(2), percent=_percent(pl.sum("share")))
        .filter(pl.col("added_usd") > 0)
        .sort(-pl.col("added_usd"), dimension, "key")
        .filter(pl.int_range(pl.len()).over(*CASE, "dimension") < rule.DRIVERS_PER_DIMENSION)
        .group_by(CASE)
        .agg(drivers=pl.struct("dimension", "key", "added_usd", "percent"))
    )


def _billed_per_token(parts: pl.LazyFrame) -> pl.LazyFrame:
    """Metered usage of a provider whose plan is still in force, and covered more before."""
    escaped = pl.col("escaped")
    value, today = pl.col("api_equivalent_usd"), escaped & TODAY

    def coverage(days: pl.Expr) -> pl.Expr:
        covered = value.filter(days & (pl.col("basis") == "plan"))
        return (100 * covered.sum() / value.filter(days).sum()).fill_nan(0).round()

    providers = (
        parts.group_by(*CASE, "provider")
        .agg(
            share=pl.col("share").filter(escaped).sum(),
            route=pl.col("route").filter(today).sort_by(value.filter(today)).last(),
            covered_percent=coverage(TODAY),
            covered_before_percent=coverage(~TODAY),
        )
        .filter(pl.col("covered_percent") < pl.col("covered_before_percent"))
    )
    return _cause("metered-on-plan", providers)


def _pricier_model(parts: pl.LazyFrame) -> pl.LazyFrame:
    tokens, value = pl.col("tokens"), pl.col("api_equivalent_usd")
    price_before = value.filter(~TODAY).sum() / tokens.filter(~TODAY).sum()
    models = (
        parts.with_columns(
            token_percent=100 * tokens / tokens.sum().over(*CASE, TODAY),
            price_before=price_before.over(CASE),
        )
        .group_by(*CASE, "model")
        .agg(
            pl.sum("share"),
            tokens_percent=pl.col("token_percent").filter(TODAY).sum(),
            tokens_before_percent=pl.col("token_percent").filter(~TODAY).sum(),
            price_times=value.filter(TODAY).sum()
            / tokens.filter(TODAY).sum()
            / pl.first("price_before"),
        )
        .filter(
            pl.col("tokens_before_percent") <= rule.RARE_MODEL_PERCENT,
            pl.col("tokens_percent") >= rule.TAKEOVER_PERCENT,
            pl.col("price_times").fill_nan(0) >= rule.PRICIER_TIMES,
        )
    )
    return _cause(
        "pricier-model",
        models.with_columns(
            pl.col("tokens_percent", "tokens_before_percent", "price_times").round(1)
        ),
    )


def _one_session(parts: pl.LazyFrame) -> pl.LazyFrame:
    costliest = pl.col("tool", "repository").sort_by("usd").last()
    sessions = parts.group_by(*CASE, "session").agg(costliest, pl.sum("share"))
    return _cause("one-session", sessions)


def _cause(name: str, suspects: pl.LazyFrame) -> pl.LazyFrame:
    """Suspects that carry the rise, the largest first."""
    return (
        suspects.filter(CARRIES_THE_RISE)
        .sort("share", descending=True)
        .with_columns(cause=pl.lit(name), cause_percent=_percent(pl.col("share")))
        .drop("share")
    )


def _percent(share: pl.Expr) -> pl.Expr:
    """One that added more than the rise, as others fell, accounts for all of it."""
    return (100 * share).round().clip(upper_bound=100)
