"""The scorecard's figures, for a period and for the weeks before it."""

import polars as pl

from ...settings.clock import Window
from ...settings.sections.command_fmt import FMT
from ...settings.thresholds import scorecard
from ...settings.thresholds.waste import REREAD
from ..measures import CONTEXT, TOKENS, known_sum, percent, tally
from ..money.allocation import TAGS
from .compared import CURRENT, beside_baseline, by_period, direction
from .episodes import FURTHER_FILE_OF_A_PATCH, MAIN_AGENT, WORK

ALL_PROVIDERS = "all"


def first_responses(
    turns: pl.LazyFrame, instructions: pl.LazyFrame, window: Window
) -> pl.LazyFrame:
    """One row per session begun in the window: the seconds that its first turn was waited for.

    They run from the last prompt before it, so one that got no answer adds nothing. A turn with a
    latency is dated at its start; the others when they were logged.
    """
    prompts = instructions.select("session_id", "time", asked_at="time").sort("time")
    latency = pl.col("latency_ms")
    waited = (pl.col("time") - pl.col("asked_at")).dt.total_milliseconds() + latency.fill_null(0)
    return (
        turns.filter(MAIN_AGENT, WORK, pl.col("session_id") != "")
        .select("session_id", "time", "opened_at", "latency_ms")
        .group_by("session_id")
        .agg(pl.all().min_by("time"))
        .filter((pl.col("opened_at") >= window.since).fill_null(True))
        .sort("time")
        .join_asof(
            prompts,
            on="time",
            by="session_id",
            tolerance=scorecard.LONGEST_WAIT,
            check_sortedness=False,
        )
        .select("session_id", "time", seconds=pl.coalesce(waited, latency) / 1000)
        .drop_nulls("seconds")
    )


def token_savings(turns: pl.LazyFrame, settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn with the new input it `sent`, and per refusal or `fmt` run with `saved`.

    Cache reads are left out, as a saved token is counted once and not for each later turn.
    """
    refused = settled_decisions.filter(
        pl.col("outcome").ne_missing("retried"), pl.col("kind").is_in([REREAD, FMT]), stage="act"
    )
    sent = turns.select("time", sent=CONTEXT - pl.col("cache_read_tokens"))
    return pl.concat([sent, refused.select("time", saved="tokens")], how="diagonal")


def kpi_values(
    turns: pl.LazyFrame,
    instructions: pl.LazyFrame,
    steps: pl.LazyFrame,
    first_responses: pl.LazyFrame,
    token_savings: pl.LazyFrame,
    period: Window,
) -> pl.LazyFrame:
    """One row per period and KPI that had something to measure, with how much (`samples`)."""
    names = pl.col("session_id", "workflow_id", "subagent_id")
    calls = steps.filter(~pl.col("step_id").str.contains(FURTHER_FILE_OF_A_PATCH))
    ok, failed = (pl.col("outcome") == "ok").sum(), (pl.col("outcome") == "error").sum()
    median = pl.col("seconds").median().round(1, "half_away_from_zero")
    measures = (
        (first_responses, {"fvt": (median, tally())}),
        (
            turns,
            {
                "sac": _share(pl.any_horizontal(names != "").sum(), tally()),
                "chr": _share(pl.col("cache_read_tokens").sum(), CONTEXT.sum()),
            },
        ),
        (token_savings, {"teu": _share(known_sum("saved"), pl.col("sent").sum())}),
        (
            instructions,
            {
                "cgr": _share(pl.col("acknowledgement").sum(), tally()),
                "rgr": _share(pl.col("regenerate").sum(), tally()),
            },
        ),
        (
            calls,
            {"tcs": _share(ok, ok + failed), "dar": _share(pl.col("destructive").sum(), tally())},
        ),
    )
    return pl.concat(
        by_period(rows, period)
        .group_by("period")
        .agg(pl.struct(value=v, samples=n.cast(pl.Int64)).alias(k) for k, (v, n) in kpis.items())
        .unpivot(index="period", variable_name="kpi", value_name="figures")
        .unnest("figures")
        for rows, kpis in measures
    ).drop_nulls("value")


def kpi_changes(kpi_values: pl.LazyFrame) -> pl.LazyFrame:
    """One row per KPI measured in the period, with its move from the baseline if it has one."""
    kpi, before, delta = pl.col("kpi"), pl.col("baseline_value"), pl.col("delta")
    rising = kpi.is_in([name for name, of in scorecard.KPIS.items() if of.higher_is_better])
    seconds = (before * scorecard.LEAST_CHANGE_PERCENT / 100).clip(scorecard.LEAST_SECONDS)
    least = pl.when(kpi == "fvt").then(seconds).otherwise(scorecard.LEAST_POINTS)
    gain = pl.when(rising).then(delta).otherwise(-delta)
    return (
        beside_baseline(kpi_values, ["kpi"], "value")
        .with_columns(delta=(pl.col("value") - before).round(1))
        .with_columns(direction=direction(gain, least, "better", "worse"))
    )


def tag_coverage(tagged_turns: pl.LazyFrame, period: Window) -> pl.LazyFrame:
    """One row for the share of the period's API value that has any tag, and that has each."""
    value = pl.col("api_equivalent_usd")
    tagged = {"any": pl.coalesce(TAGS)} | {tag: pl.col(tag) for tag in TAGS}
    return (
        by_period(tagged_turns, period)
        .filter(CURRENT)
        .select(
            percent(value.filter(tag.is_not_null()).sum(), value.sum()).alias(f"{name}_percent")
            for name, tag in tagged.items()
        )
    )


def provider_plan_use(
    billed_turns: pl.LazyFrame, window_instances: pl.LazyFrame, period: Window
) -> pl.LazyFrame:
    """One row per provider used in the period, and one for all: utilization and coverage.

    Utilization is the mean peak of the longest window's instances that ended in the period.
    Coverage is a share of the tokens of which it is known who pays.
    """
    name, minutes, tokens = pl.col("name"), pl.col("window_minutes"), pl.col("tokens")
    longest = name.sort_by(-minutes.fill_null(0), name.str.len_chars(), name).first()
    ended = window_instances.filter(name == longest.over("provider")).filter("ended")
    peaks = (
        by_period(ended, period, "ended_at")
        .group_by("period", "provider")
        .agg(
            window=name.first(), windows=tally(), utilization=pl.col("peak_percent").mean().round(1)
        )
    )
    used = (
        by_period(billed_turns, period)
        .group_by("period", "provider", "basis")
        .agg(tokens=TOKENS.sum())
    )
    on_plan, known = (pl.col("basis") == "plan"), pl.col("basis").is_not_null()
    covered = (
        pl.concat([used.drop_nulls("provider"), used.with_columns(provider=pl.lit(ALL_PROVIDERS))])
        .group_by("period", "provider")
        .agg(coverage=percent(tokens.filter(on_plan).sum(), tokens.filter(known).sum()))
    )
    figures = ("utilization", "coverage")
    moves = {each: (pl.col(each) - pl.col(f"baseline_{each}")).round(1) for each in figures}
    return (
        covered.join(peaks, ["period", "provider"], "full", coalesce=True)
        .pipe(beside_baseline, ["provider"], *figures)
        .with_columns(
            pl.col("windows").fill_null(0),
            *(
                direction(move, scorecard.LEAST_POINTS, "up", "down").alias(f"{each}_direction")
                for each, move in moves.items()
            ),
        )
        .sort(pl.col("provider") == ALL_PROVIDERS, "provider")
    )


def _share(part: pl.Expr, whole: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    return percent(part, whole), whole
