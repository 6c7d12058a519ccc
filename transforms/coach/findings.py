"""What the coach's ledger has for `glance`."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import polars as pl

from ...settings.thresholds import evidence
from ...settings.thresholds.evidence import BUDGET_TIP, TIPS
from ...settings.thresholds.waste import MODEL_ADVICE
from ..measures import finding, tally
from . import answers
from .answers import KIND, OUTCOME, SAID, SHOWN, STAGE

TIME, WHY = pl.col("time"), pl.col("why")
NOTICE, INFO = pl.lit("notice"), pl.lit("info")


def guard_findings(settled_decisions: pl.LazyFrame, now: datetime) -> pl.LazyFrame:
    """One row if the guard let needless re-reads through this week, and one if it refused any."""
    reads = answers.guarded_reads(_since(settled_decisions, now))
    through, refused = pl.col("let_through"), pl.col("refused")
    passed = finding(
        "rereads-let-through", NOTICE, rereads=through, tokens=pl.col("let_through_tokens")
    )
    stopped = finding(
        "rereads-refused",
        INFO,
        rereads=refused,
        retried=pl.col("retried"),
        tokens=pl.col("saved_tokens"),
    )
    return pl.concat(
        [reads.filter(through > 0).select(passed), reads.filter(refused > 0).select(stopped)]
    )


def tip_findings(
    settled_decisions: pl.LazyFrame, coach_rungs: Mapping[str, str], now: datetime
) -> pl.LazyFrame:
    """One row for each of: over budget, often snoozed, observing, tips waiting, a kind quieted."""
    week = _since(settled_decisions, now)
    tips, spent = week.filter(KIND.is_in(TIPS)), (KIND == BUDGET_TIP) & (pl.col("percent") >= 100)
    over = tips.filter(spent).select(
        sessions=pl.col("session_id").n_unique(),
        budget_usd=pl.col("budget_usd").max_by("percent"),
        percent=pl.col("percent").max(),
    )
    snoozed = answers.tip_answers(_since(settled_decisions, now, evidence.SNOOZE_DAYS)).filter(
        pl.col("snooze") >= evidence.FEWEST_SNOOZES, pl.col("snoozed_percent") >= 50
    )
    silent = tips.select(tips=tally(~SHOWN), observing=pl.lit(set(coach_rungs.values()) == {"off"}))
    waiting = tips.filter(
        pl.col("delivery") == "status_line",
        SAID.is_null() & OUTCOME.is_null(),
        now - evidence.WAITING < TIME,
    ).select(tips=tally())
    quieted = (
        week.filter(KIND.is_in([*TIPS, MODEL_ADVICE]), ~spent.fill_null(False))
        .filter(((STAGE == "advise") & WHY.is_null()) | (WHY == "ignored"))
        .group_by("kind")
        .agg(tips=WHY.count(), still=WHY.sort_by("time").last().is_not_null())
        .filter("still")
        .sort("kind")
    )
    return pl.concat(
        [
            over.filter(pl.col("sessions") > 0).select(
                finding("over-budget", NOTICE, **_columns("sessions", "budget_usd", "percent"))
            ),
            snoozed.select(
                finding(
                    "often-snoozed", NOTICE, KIND, tip=KIND, **_columns("snooze", "snoozed_percent")
                )
            ),
            silent.filter("observing").select(finding("observing", INFO, **_columns("tips"))),
            waiting.filter(pl.col("tips") > 0).select(
                finding("tips-waiting", INFO, **_columns("tips"))
            ),
            quieted.select(finding("quieted", INFO, KIND, tip=KIND, **_columns("tips"))),
        ]
    )


def coach_findings(
    guard_findings: pl.LazyFrame,
    tip_findings: pl.LazyFrame,
    graduation_findings: pl.LazyFrame,
    coach_rungs: Mapping[str, str],
) -> pl.LazyFrame:
    """One row per finding of the coach. Re-reads let through are past once the guard refuses."""
    refusing = coach_rungs["waste"] == "autonomous"
    past = (KIND == "rereads-let-through") & refusing
    return pl.concat([guard_findings.filter(~past), tip_findings, graduation_findings])


def _since(rows: pl.LazyFrame, now: datetime, days: int = evidence.FINDING_DAYS) -> pl.LazyFrame:
    return rows.filter(now - timedelta(days) <= TIME)


def _columns(*names: str) -> dict[str, pl.Expr]:
    return {name: pl.col(name) for name in names}
