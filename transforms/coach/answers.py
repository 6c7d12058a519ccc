"""The coach's ledger, read back: each decision with its evidence and what came of it."""

from datetime import datetime

import polars as pl

from ...guards.ledger import ANSWER
from ...settings.thresholds.evidence import BUDGET_TIP, QUOTA_TIP, TIPS
from ...settings.thresholds.waste import MODEL_ADVICE, REREAD
from ..measures import TIMESTAMP, first_case, known_sum, percent, tally
from ..plans.windows import SAME_RESET

KIND, STAGE, SAID, OUTCOME = pl.col("kind"), pl.col("stage"), pl.col("answer"), pl.col("outcome")
SHOWN = STAGE != "shadow"
ANSWERS = ("ack", "expected", "snooze", "approved", "denied")
OUTCOMES = ("followed", "ignored", "retried")
NUMBERS = ("expected_usd", "percent", "budget_usd", "window_minutes", "resets_at")
TEXTS = ("delivery", "why", "state", "provider")


def decision_answers(events: pl.LazyFrame) -> pl.LazyFrame:
    """One row per answer to a decision, a person's or a hook's, oldest first."""
    return (
        events.filter(KIND == ANSWER)
        .sort("time", "event_id")
        .select(
            *("time", "actor", "detail"),
            decision_id="target",
            answer=pl.col("detail").str.json_path_match("$.answer"),
        )
        .drop_nulls("answer")
    )


def settled_decisions(decisions: pl.LazyFrame, decision_answers: pl.LazyFrame) -> pl.LazyFrame:
    """One row per decision, with its last answer. One that a person answered has no outcome."""
    came = decision_answers.group_by("decision_id").agg(
        answer=SAID.filter(SAID.is_in(ANSWERS)).last(),
        outcome=SAID.filter(SAID.is_in(OUTCOMES)).last(),
    )
    return decisions.join(came, on="decision_id", how="left").select(
        *("decision_id", "time", "harness", "session_id", "kind", "stage", "tokens", "answer"),
        pl.when(SAID.is_null()).then(OUTCOME),
        *(_evidence(key) for key in TEXTS),
        *(_evidence(key).cast(pl.Float64, strict=False) for key in NUMBERS),
        *(_evidence(key).eq_missing("true") for key in ("eligible", "held")),
    )


def tip_answers(settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of advice that was given: how it was answered, or else what came of it."""
    return (
        settled_decisions.filter(KIND.is_in([*TIPS, MODEL_ADVICE]), STAGE == "advise")
        .group_by("kind")
        .agg(
            given=tally(),
            **{name: tally(SAID.eq(name)) for name in ("ack", "expected", "snooze")},
            **{name: tally(OUTCOME.eq(name)) for name in ("followed", "ignored")},
        )
        .with_columns(
            snoozed_percent=percent(
                pl.col("snooze"), pl.sum_horizontal("ack", "expected", "snooze")
            )
        )
        .sort("kind")
    )


def unsaid_tips(settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of tip and reason that kept it from being said."""
    return (
        settled_decisions.filter(KIND.is_in(TIPS), pl.col("why").is_not_null())
        .group_by("kind", "why")
        .agg(tips=tally())
        .sort("kind", -pl.col("tips"), "why")
    )


def budget_sessions(settled_decisions: pl.LazyFrame, priced_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per session that reached half its budget: how far it got, and what it spent."""
    reached = (
        settled_decisions.filter(KIND == BUDGET_TIP, pl.col("percent").is_not_null())
        .group_by("session_id")
        .agg(pl.col("time", "budget_usd", "percent").max())
    )
    spent = (
        priced_turns.join(reached, on="session_id", how="semi")
        .group_by("session_id")
        .agg(
            known_sum("api_equivalent_usd"),
            unpriced_turns=tally(pl.col("api_equivalent_usd").is_null()),
        )
    )
    return (
        reached.join(spent, on="session_id", how="left")
        .with_columns(pl.col("unpriced_turns").fill_null(0))
        .sort(-pl.col("api_equivalent_usd"), "session_id", nulls_last=True)
    )


def guarded_reads(settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row for the needless re-reads that the guard met. One asked for again was needed."""
    refused, retried = STAGE == "act", OUTCOME.eq_missing("retried")
    return settled_decisions.filter(KIND == REREAD).select(
        rereads=tally(),
        sessions=pl.col("session_id").n_unique().cast(pl.Int64),
        let_through=tally(~refused),
        let_through_tokens=pl.col("tokens").filter(~refused).sum(),
        refused=tally(refused),
        retried=tally(refused & retried),
        saved_tokens=pl.col("tokens").filter(refused & ~retried).sum(),
    )


def forecast_results(
    settled_decisions: pl.LazyFrame, window_instances: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per window that was forecast to run out, or did since the coach's first tip."""
    keys, resets = ("provider", "window_minutes"), pl.col("resets_at")
    tips = settled_decisions.filter(KIND.is_in(TIPS))
    state, out = pl.col("state"), pl.col("peak_percent") >= 100
    told = tips.filter(KIND == QUOTA_TIP).select(
        "provider",
        pl.col("window_minutes").cast(pl.Int64, strict=False),
        (resets * 1000).cast(pl.Int64, strict=False).cast(TIMESTAMP),
        forecast=state == "running_out",
        ran_out=state == "used_up",
    )
    read = (
        window_instances.join(tips.select(began=pl.col("time").min()), how="cross")
        .filter(pl.col("read_at") >= pl.col("began"))
        .select(*keys, resets, forecast=False, ran_out=out)
    )
    forecast, ran_out = pl.col("forecast"), pl.col("ran_out")
    result = first_case(
        came_true=forecast & ran_out, unforecast=ran_out, open=resets > now, lasted=forecast
    )
    return (
        pl.concat([told, read])
        .drop_nulls([*keys, "resets_at"])
        .sort(*keys, resets)
        .group_by(*keys, cycle=(resets.diff().abs() >= SAME_RESET).fill_null(True).cum_sum())
        .agg(resets.max(), forecast.any(), ran_out.any())
        .filter(forecast | ran_out)
        .select(*keys, resets, result=result)
        .sort(resets, *keys)
    )


def _evidence(key: str) -> pl.Expr:
    """Null where it is missing or damaged."""
    return pl.col("evidence").str.json_path_match(f"$.{key}").alias(key)
