"""What the coach expected to save and, kept apart from that, what the holdout shows it did."""

from datetime import datetime

import polars as pl

from ...settings.sections.command_fmt import FMT
from ...settings.thresholds.commits import NEXT_COMMIT
from ...settings.thresholds.evidence import ANY_TIP, HARM_POINTS, TIPS
from ...settings.thresholds.waste import MODEL_ADVICE, REREAD
from ..measures import known_sum, percent, tally
from .answers import KIND, OUTCOME, SHOWN
from .difference import FEWEST_A_SIDE, difference_in

HELD, TIME, TIPPED, USD = pl.col("held"), pl.col("time"), pl.col("tipped_at"), "api_equivalent_usd"
EPISODE = ("kind", "session_id")
SIDES = {"shown": ~HELD, "held": HELD}


def tip_sessions(
    settled_decisions: pl.LazyFrame, priced_turns: pl.LazyFrame, marks: pl.LazyFrame, now: datetime
) -> pl.LazyFrame:
    """One row per session and kind of tip that could have been held: what followed the first.

    Only the draw decides its side, and it counts once its tip is a day old, running or not:
    choosing by anything that a tip can change would bias the comparison.
    """
    drawn = settled_decisions.filter("eligible")
    first = (
        pl.concat([drawn, drawn.with_columns(kind=pl.lit(ANY_TIP))])
        .group_by(EPISODE)
        .agg(tipped_at=TIME.min(), held=HELD.sort_by("time", "decision_id").first())
        .filter(now - NEXT_COMMIT >= TIPPED)
    )
    after = TIME > TIPPED
    spent = (
        priced_turns.select("session_id", "time", "purpose", USD)
        .join(first, on="session_id")
        .group_by(EPISODE)
        .agg(
            spend_after_usd=pl.when(tally(after & pl.col(USD).is_null()) == 0).then(
                pl.col(USD).filter(after).sum()
            ),
            summarised=(after & (pl.col("purpose") == "compaction")).any(),
        )
    )
    compacted = marks.filter(KIND == "compaction").group_by("session_id").agg(TIME.max())
    return (
        first.join(spent, on=EPISODE, how="left")
        .join(compacted, on="session_id", how="left")
        .with_columns(compacted=(pl.col("summarised") | after).fill_null(False))
        .drop("time", "summarised")
    )


def tip_commits(
    tip_sessions: pl.LazyFrame, turn_places: pl.LazyFrame, commit_moments: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per such tip in a readable repository: whether a commit came within a day of it."""
    unreadable = pl.col("fault").fill_null("unknown_author") != "unknown_author"
    places = turn_places.filter(pl.col("repository").is_not_null(), ~unreadable)
    return (
        tip_sessions.join(places.select("session_id", "repository").unique(), on="session_id")
        .sort(TIPPED)
        .join_asof(
            commit_moments.select("repository", "moment").sort("moment"),
            left_on="tipped_at",
            right_on="moment",
            by="repository",
            strategy="forward",
            tolerance=NEXT_COMMIT,
            check_sortedness=False,
        )
        .group_by(EPISODE)
        .agg(committed=pl.col("moment").is_not_null().any())
    )


def holdout_savings(tip_sessions: pl.LazyFrame, tip_commits: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of tip: the sessions that got it against those it was held from."""
    spend, committed = pl.col("spend_after_usd"), pl.col("committed")
    sides = {
        name: pl.struct(
            sessions=tally(side & spend.is_not_null()),
            unpriced_sessions=tally(side & spend.is_null()),
            spend_after_usd=spend.filter(side).mean(),
            compacted_percent=percent(tally(side & pl.col("compacted")), tally(side)),
            committed_percent=percent(tally(side & committed), committed.filter(side).count()),
        )
        for name, side in SIDES.items()
    }
    fewest = pl.min_horizontal(committed.filter(side).count() for side in SIDES.values())
    shown, held = (pl.col(side).struct.field("committed_percent") for side in SIDES)
    return (
        tip_sessions.join(tip_commits, on=EPISODE, how="left")
        .group_by("kind")
        .agg(**sides, saving=difference_in("spend_after_usd", "held"), fewest=fewest)
        .unnest("saving")
        .with_columns(
            harm=pl.when(pl.col("high") < 0)
            .then(True)
            .when(pl.col("fewest") >= FEWEST_A_SIDE)
            .then((held - shown).round(1) >= HARM_POINTS)
        )
        .drop("fewest")
        .sort(KIND == ANY_TIP, "kind")
    )


def savings_ledger(settled_decisions: pl.LazyFrame, holdout_savings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of intervention: what was expected of it, and what it is shown to save."""
    realized = holdout_savings.filter("established").select("kind", realized_usd="estimate")
    kept = SHOWN & KIND.is_in([REREAD, FMT]) & OUTCOME.ne_missing("retried")
    return (
        settled_decisions.filter(KIND.is_in([*TIPS, MODEL_ADVICE, REREAD, FMT]))
        .with_columns(tokens=pl.when(kept).then("tokens"))
        .group_by("kind")
        .agg(
            shown=tally(SHOWN),
            held=tally(HELD),
            observed=tally(~SHOWN & ~HELD),
            expected_tokens=known_sum("tokens"),
            expected_usd=pl.col("expected_usd").filter(SHOWN).mean(),
        )
        .join(realized, on="kind", how="left")
        .sort("kind")
    )
